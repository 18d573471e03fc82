#include "base/backoff.hpp"
#include "net/destination.hpp"
#include "net/dialer.hpp"
#include "net/outbox.hpp"

namespace dedupd::net {
namespace {

using namespace std::chrono_literals;

class SocketDestination final : public Destination {
 public:
  SocketDestination(Loop& loop, Dispatcher& dispatcher, const config::Address& address,
                    const config::TlsFiles& tls)
      : Destination(address.text()),
        loop_(loop),
        outbox_(loop, dispatcher, [this] { flush(); }),
        timer_(loop),
        retry_delay_(25ms, 1s),
        dialer_(loop, address, tls) {
    timer_.start(0s, [this] { connect(); });
  }

  ~SocketDestination() override {
    if (!stream_) return;
    stream_->discard_input();  // Closing with unread input is a reset, which may cost the peer its own.
    stream_->end_output();
  }

  void send(Parcel parcel) override {
    outbox_.push(std::move(parcel));
    flush();
  }

  void reopen() override { dialer_.load_certificates(); }

  std::vector<Parcel> take_undelivered() override {
    if (stream_ && !outbox_.is_empty()) {
      stream_->reset_on_close(true);  // Or the kernel would go on sending what is taken back.
      disconnect();
      timer_.start(retry_delay_.next(), [this] { connect(); });
    }
    return outbox_.take_all();
  }

  [[nodiscard]] std::size_t backlog_bytes() const override { return outbox_.backlog_bytes(); }

 private:
  void connect() {
    dialer_.dial([this](std::unique_ptr<Stream> stream, const std::string& failure) {
      if (!stream) return fail(failure);
      stream_ = std::move(stream);
      // In TLS 1.3 a server refuses a client's certificate after the handshake, and its kernel would
      // acknowledge events that were sent in the meantime.
      timer_.start(stream_->has_tls() ? 250ms : 0ms, [this] {
        is_ready_ = true;
        report(loop_, "");
        flush();
      });
      discard_replies();
    });
  }

  /// A receiver that has ended its own output may still be reading; a write will show if it is not.
  void discard_replies() {
    const Stream::State state = stream_->discard_input();
    if (state == Stream::State::broken) return fail(stream_->failure());
    if (state == Stream::State::open) stream_->when_readable([this] { discard_replies(); });
  }

  void flush() {
    if (!is_ready_) return;
    const std::uint64_t before = outbox_.completed();
    if (!outbox_.flush(*stream_)) return fail(stream_->failure());
    if (outbox_.completed() == before) return;
    retry_delay_.reset();
    report(loop_, "");
  }

  void disconnect() {
    outbox_.rewind(*stream_);
    stream_.reset();
    is_ready_ = false;
    timer_.cancel();
  }

  void fail(const std::string& failure) {
    report(loop_, failure);
    if (stream_) disconnect();
    timer_.start(retry_delay_.next(), [this] { connect(); });
  }

  Loop& loop_;
  std::unique_ptr<Stream> stream_;
  bool is_ready_ = false;
  Outbox outbox_;
  Timer timer_;
  Backoff retry_delay_;
  Dialer dialer_;
};

}  // namespace

std::shared_ptr<Destination> make_socket_destination(Loop& loop, Dispatcher& dispatcher,
                                                     const config::Address& address,
                                                     const config::TlsFiles& tls) {
  return std::make_shared<SocketDestination>(loop, dispatcher, address, tls);
}

}  // namespace dedupd::net
