#include <optional>
#include <utility>

#include "base/backoff.hpp"
#include "base/errors.hpp"
#include "base/line_file.hpp"
#include "net/destination.hpp"

namespace dedupd::net {
namespace {

using namespace std::chrono_literals;

/// Appends on a thread of its own. All that queues up during one sync shares the next.
class FileDestination final : public Destination {
 public:
  FileDestination(Loop& loop, Dispatcher& dispatcher, const config::Address& address)
      : Destination(address.text()),
        loop_(loop),
        dispatcher_(dispatcher),
        file_(address.host),
        retry_(loop),
        retry_delay_(25ms, 1s) {
    writer_.emplace(loop);
    retry_.start(0s, [this] { write(); });
  }

  void send(Parcel parcel) override {
    backlog_ += parcel.weight();
    queued_.push_back(std::move(parcel));
    write();
  }

  void reopen() override {
    wants_reopen_ = true;
    write();
  }

  std::vector<Parcel> take_undelivered() override {
    const bool was_writing = !writer_->is_idle();
    writer_.emplace(loop_);  // Waits for the old one.
    file_.close();
    if (was_writing) retry_.start(0s, [this] { write(); });
    if (was_writing && failure_.empty()) complete();
    std::ranges::move(queued_, std::back_inserter(writing_));
    queued_.clear();
    backlog_ = 0;
    return std::exchange(writing_, {});
  }

  [[nodiscard]] std::size_t backlog_bytes() const override { return backlog_; }

 private:
  void write() {
    if (!writer_->is_idle() || retry_.is_running()) return;
    if (writing_.empty()) writing_.swap(queued_);
    writer_->run([this, reopens = std::exchange(wants_reopen_, false)] { write_and_sync(reopens); },
                 [this] { finish(); });
  }

  /// On the writer's thread.
  void write_and_sync(bool reopens) {
    try {
      if (reopens) file_.close();
      std::vector<std::string_view> lines;
      for (const Parcel& parcel : writing_) lines.push_back(parcel.text());
      file_.append(lines);
      file_.sync();
      failure_.clear();
    } catch (const IoError& error) {
      failure_ = error.what();
    }
  }

  void finish() {
    report(loop_, failure_);
    if (!failure_.empty()) return retry_.start(retry_delay_.next(), [this] { write(); });
    retry_delay_.reset();
    complete();
    if (!queued_.empty() || wants_reopen_) write();
  }

  void complete() {
    for (Parcel& parcel : std::exchange(writing_, {})) {
      backlog_ -= parcel.weight();
      parcel.delivered(loop_, dispatcher_);
    }
  }

  Loop& loop_;
  Dispatcher& dispatcher_;
  // The writer has these three while it is busy.
  LineFile file_;
  std::vector<Parcel> writing_;
  std::string failure_;

  std::vector<Parcel> queued_;
  std::size_t backlog_ = 0;
  bool wants_reopen_ = false;
  Timer retry_;
  Backoff retry_delay_;
  std::optional<Background> writer_;
};

}  // namespace

std::shared_ptr<Destination> make_file_destination(Loop& loop, Dispatcher& dispatcher,
                                                   const config::Address& address) {
  return std::make_shared<FileDestination>(loop, dispatcher, address);
}

}  // namespace dedupd::net
