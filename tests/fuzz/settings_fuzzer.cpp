// A config file is understood, or refused with a message that is safe to print.

#include "base/errors.hpp"
#include "base/text.hpp"
#include "config/in_effect.hpp"
#include "config/resolve.hpp"
#include "fuzz/fuzz.hpp"

namespace dedupd::fuzz {
namespace {

/// The settings in effect; empty if the file is refused.
std::string understand(std::string_view text) try {
  const config::Sections sections = config::parse_config(text, "file");
  if (config::describes_member(sections)) {
    config::resolve_member(sections);
  } else {
    for (const engine::FilterOptions& filter : config::resolve(sections).filters) {
      const key::KeyScheme scheme(filter.key, {});
      expect(key::KeySpec{key::parse_key(filter.key.key_text())}.key_text() == filter.key.key_text(),
             "a key's stored spelling reads back as that key");
    }
  }
  return config::show_settings(sections);
} catch (const ConfigError& error) {
  expect(printable(error.what()) == error.what(), "a refusal is printable");
  return "";
}

std::string as_saved_on_windows(std::string_view text) {
  std::string saved = "\xEF\xBB\xBF\r\n";
  for (const char c : text) saved += c == '\n' ? std::string(" \r\n") : std::string(1, c);
  return saved;
}

}  // namespace

void try_input(std::string_view input) {
  const std::string shown = understand(input);
  if (shown.empty()) return;
  expect(understand(as_saved_on_windows(input)) == shown, "line ends and a byte order mark change nothing");
  const bool hides_something =
      shown.find("\\x") != std::string::npos || shown.find("=...") != std::string::npos;
  expect(hides_something || understand(shown) == shown, "the settings in effect read back as themselves");
}

}  // namespace dedupd::fuzz
