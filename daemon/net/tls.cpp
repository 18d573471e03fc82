#include "net/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <cerrno>
#include <new>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::net {
namespace {

void check_loaded(int result, const char* what, const std::string& path) {
  if (result != 1)
    throw ConfigError(std::string("cannot use the ") + what + " " + printable(path) + ": " + tls_failure());
}

}  // namespace

void FreeTls::operator()(ssl_st* session) const {
  SSL_free(session);
}

std::string tls_failure(const ssl_st* session) {
  const int number = errno;
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (session != nullptr && SSL_get_verify_result(session) != X509_V_OK) {
    return std::string("its certificate is not accepted: ") +
           X509_verify_cert_error_string(SSL_get_verify_result(session));
  }
  if (error == 0 || ERR_SYSTEM_ERROR(error))
    return std::generic_category().message(error == 0 ? number : ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason == nullptr ? "TLS failed" : reason;
}

TlsContext::TlsContext(Side side, const config::TlsFiles& files)
    : context_(SSL_CTX_new(side == Side::server ? TLS_server_method() : TLS_client_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw ConfigError("cannot set up TLS: " + tls_failure());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_read_buffer_len(context, 64U << 10U);
  // A ticket that a write-only sender never reads makes its close a reset, which discards its last events.
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE |
                                   SSL_OP_PRIORITIZE_CHACHA);
  // OpenSSL's own list, with the fastest first.
  SSL_CTX_set_ciphersuites(context,
                           "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
  // A key with a passphrase must fail, and not wait at a prompt.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (!files.certificate.empty()) {
    check_loaded(SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()), "certificate",
                 files.certificate);
    check_loaded(SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM), "key", files.key);
    check_loaded(SSL_CTX_check_private_key(context), "key", files.key);
  }
  if (!files.authority.empty()) {
    check_loaded(SSL_CTX_load_verify_file(context, files.authority.c_str()), "authority", files.authority);
  } else if (side == Side::client) {
    check_loaded(SSL_CTX_set_default_verify_paths(context), "authorities", "of the system");
  }
  if (side == Side::client || !files.authority.empty()) {
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  }
}

TlsSession TlsContext::new_session() const {
  TlsSession session(SSL_new(context_.get()));
  if (!session) throw std::bad_alloc();
  return session;
}

TlsSession TlsContext::accept() const {
  TlsSession session = new_session();
  SSL_set_accept_state(session.get());
  return session;
}

TlsSession TlsContext::connect(const std::string& host) const {
  TlsSession session = new_session();
  SSL_set_connect_state(session.get());
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session.get()), host.c_str()) != 1) {
    if (SSL_set1_host(session.get(), host.c_str()) != 1) throw std::bad_alloc();
    SSL_ctrl(session.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             const_cast<char*>(host.c_str()));
  }
  return session;
}

}  // namespace dedupd::net
