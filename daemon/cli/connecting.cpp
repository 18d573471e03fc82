#include "cli/connecting.hpp"

#include "base/text.hpp"
#include "config/values.hpp"
#include "protocol/token.hpp"

namespace dedupd::cli {

std::vector<Option> with_client_flags(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"token-file", "FILE", "Holds the daemon's token."},
       {"tls-ca", "FILE", "The authority that vouches for a tls:// daemon. The default is the system's."},
       {"tls-cert", "FILE", "A client certificate to show it."},
       {"tls-key", "FILE", "The private key of that certificate."}});
  return options;
}

net::ClientOptions client_options(const Arguments& arguments, const std::string& address) {
  net::ClientOptions options;
  try {
    options.address = config::parse_address(address);
  } catch (const ConfigError& error) {
    throw UsageError("--connect " + in_quotes(address) + ": " + error.what());
  }
  if (options.address.http || options.address.kind == config::Address::Kind::file) {
    throw UsageError("--connect takes HOST:PORT, tls://HOST:PORT or unix:PATH");
  }
  options.tls = {arguments.value("tls-cert"), arguments.value("tls-key"), arguments.value("tls-ca")};
  if (options.tls != config::TlsFiles{} && !options.address.tls)
    throw UsageError("the --tls flags need an address written as tls://HOST:PORT");
  if (options.tls.certificate.empty() != options.tls.key.empty())
    throw UsageError("--tls-cert and --tls-key go together");
  if (arguments.has("token-file")) options.token = protocol::read_token_file(arguments.value("token-file"));
  if (arguments.has("filter")) options.filter = config::parse_name(arguments.value("filter"));
  return options;
}

}  // namespace dedupd::cli
