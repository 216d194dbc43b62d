#include "common/wire/grpc_tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#include <mutex>
#include <string>
#include <utility>

namespace livegrid {
namespace {

// gRPC's own file watcher would take up a certificate whose key has not been replaced yet, and
// refuse every connection until it has been. Its C interface asks before each handshake instead.
class RenewedCredentials final : public grpc::ServerCredentials {
 public:
  explicit RenewedCredentials(LatestPtr<TlsMaterial> tls) : tls_(std::move(tls)) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    Panic("tokens are checked by the gateway, not by gRPC");
  }

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            tls_->Get()->ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                    : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
            &Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  static grpc_ssl_certificate_config_reload_status Fetch(
      void* credentials, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<RenewedCredentials*>(credentials);
    const std::lock_guard lock(self.mutex_);
    const std::shared_ptr<const TlsMaterial> latest = self.tls_->Get();
    if (std::exchange(self.given_, latest) == latest) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    const grpc_ssl_pem_key_cert_pair pair{latest->key.c_str(), latest->cert.c_str()};
    // gRPC aborts without roots, even where it asks no client for a certificate.
    const std::string& roots = latest->ca.empty() ? latest->cert : latest->ca;
    *config = grpc_ssl_server_certificate_config_create(roots.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  LatestPtr<TlsMaterial> tls_;
  std::mutex mutex_;
  std::shared_ptr<const TlsMaterial> given_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> ServerCredentialsOf(LatestPtr<TlsMaterial> tls) {
  if (tls == nullptr) return grpc::InsecureServerCredentials();
  return std::make_shared<RenewedCredentials>(std::move(tls));
}

std::shared_ptr<grpc::ChannelCredentials> ChannelCredentialsOf(const TlsMaterial* tls) {
  if (tls == nullptr) return grpc::InsecureChannelCredentials();
  return grpc::SslCredentials({tls->ca, tls->key, tls->cert});
}

}  // namespace livegrid
