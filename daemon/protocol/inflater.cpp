#include "protocol/inflater.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <string>

#include "base/errors.hpp"

namespace dedupd::protocol {

Inflater::Inflater() : stream_(std::make_unique<z_stream>()), block_(block_bytes) {
  constexpr int gzip_only = 16;
  if (inflateInit2(stream_.get(), MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() {
  inflateEnd(stream_.get());
}

std::size_t Inflater::read(std::span<char> into, const Source& source) {
  do {
    if (const std::size_t count = inflate(into); count > 0) return count;
    stream_->next_in = reinterpret_cast<const Bytef*>(block_.data());
    stream_->avail_in = static_cast<uInt>(source(block_));
  } while (stream_->avail_in > 0);
  return 0;
}

std::size_t Inflater::inflate(std::span<char> into) {
  stream_->next_out = reinterpret_cast<Bytef*>(into.data());
  stream_->avail_out = static_cast<uInt>(into.size());
  while (stream_->avail_out > 0 && (stream_->avail_in > 0 || inside_member_)) {
    const int result = ::inflate(stream_.get(), Z_NO_FLUSH);
    if (result == Z_BUF_ERROR) break;
    if (result != Z_OK && result != Z_STREAM_END) {
      throw DataError(std::string("bad gzip data: ") +
                      (stream_->msg == nullptr ? zError(result) : stream_->msg));
    }
    inside_member_ = result == Z_OK;
    if (!inside_member_) inflateReset(stream_.get());
  }
  return into.size() - stream_->avail_out;
}

void Inflater::check_complete() const {
  if (inside_member_) throw DataError("the gzip data is cut off");
}

}  // namespace dedupd::protocol
