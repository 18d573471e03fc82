#include "simulation/settings.hpp"

#include <fmt/format.h>

#include "config/resolve.hpp"
#include "simulation/client.hpp"

namespace dedupd::simulation {

using namespace std::chrono_literals;

Settings::Settings(Chance& chance, std::string folder, std::vector<std::string> targets)
    : terms{chance.among<Duration>({0s, 0s, 4s, 15s}), chance.one_in(8)},
      persistence(chance.among({"journal", "journal", "journal", "sync", "sync", "snapshot"})),
      chance_(chance),
      folder_(std::move(folder)),
      targets_(std::move(targets)) {
  edit();
  complete();
}

void Settings::edit() {
  // Rates at which the Bloom filter itself never errs, in arrays that fill quickly.
  size_ = chance_.among(
      {"capacity = 5\nerror_rate = 1e-15", "capacity = 60\nerror_rate = 1e-18", "m = 3000\nk = 64"});
  for (std::string& target : forward_) {
    if (target.empty() || chance_.one_in(2)) target = targets_[chance_.below(targets_.size())];
  }
  has_extra_ = !chance_.one_in(3);
  has_echo_ = !chance_.one_in(4);
  has_mistake_ = chance_.one_in(6);
}

void Settings::complete() {
  has_extra_ = has_echo_ = true;
  has_mistake_ = false;
}

config::Options Settings::read() const {
  std::string text = fmt::format(
      "threads = 1\nmax_memory = 1GiB\nstate_dir = {0}\nlisten = unix:{0}/ask\nstop_timeout = 2s\n"
      "max_line = {1}\ntransaction_timeout = {2}ms\n"
      "key = id\n{3}\nwindow = {4}\nwhen_full = {5}\npersistence = {6}\nsnapshot_interval = 2s\n"
      "[listener.lines]\naddress = unix:{0}/lines\nforward = {7}\n"
      "[listener.http]\naddress = unix:{0}/http\nforward = {8}\n",
      folder_, max_line, in_milliseconds(transaction_timeout), size_,
      terms.window > 0s ? fmt::format("{}ms", in_milliseconds(terms.window)) : "none",
      terms.may_be_full ? "refuse" : "grow", persistence, forward_[0], forward_[1]);
  if (has_echo_) text += fmt::format("[listener.echo]\naddress = unix:{}/echo\nemit = new\n", folder_);
  if (has_extra_) text += fmt::format("[filter.extra]\nkey = id\n{}\n", size_);
  if (has_mistake_) text += "mistake = 1\n";
  config::Options options = config::resolve(config::parse_config(text, "dedupd.conf"));
  options.listeners.at(2).addresses.at(0).http = true;  // No setting asks for HTTP on a Unix socket.
  return options;
}

}  // namespace dedupd::simulation
