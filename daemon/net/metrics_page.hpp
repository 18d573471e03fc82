#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace dedupd::net {

inline std::string label(std::string_view name, std::string_view value) {
  std::string text = std::string(name) + "=\"";
  for (const char c : value)
    text += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return text + '"';
}

/// Text in the Prometheus format. Each sample belongs to the family before it.
class MetricsPage {
 public:
  void family(std::string_view name, std::string_view help, std::string_view type = "") {
    name_ = fmt::format("dedupd_{}", name);
    if (type.empty()) type = name.ends_with("_total") ? "counter" : "gauge";
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
  }

  template <class Number>
  void sample(const std::string& labels, Number value, std::string_view suffix = "") {
    text_ += fmt::format("{}{}{} {}\n", name_, suffix, labels.empty() ? "" : "{" + labels + "}", +value);
  }

  template <class Number>
  void single(std::string_view name, std::string_view help, Number value) {
    family(name, help);
    sample("", value);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string name_;
  std::string text_;
};

}  // namespace dedupd::net
