#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/batch.hpp"

namespace dedupd::protocol {

struct CommandLine {
  std::string word;  ///< In lower case.
  std::string_view argument;
};

CommandLine split_command(std::string_view line);

/// The engine::WordReader of the line protocol: `add X` and `check X` become events, the rest commands.
void read_words(std::string_view line, key::KeyReader& keys, std::vector<engine::Event>& events);

/// Appends the line that makes a daemon take `text`, whatever its bytes, as a string key.
void write_text_event(std::string_view text, std::string& out);

}  // namespace dedupd::protocol
