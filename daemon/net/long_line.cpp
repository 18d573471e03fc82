#include "net/long_line.hpp"

#include <sys/mman.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace dedupd::net {

LongLine::LongLine(const std::string& folder, Budget& disk) : lease_(disk) {
  make_private_folder(folder);
  file_ = Descriptor::nameless(folder, "cannot keep a long line in " + printable(folder));
}

LongLine::~LongLine() {
  if (!text_.empty()) ::munmap(const_cast<char*>(text_.data()), text_.size());
}

void LongLine::append(std::string_view piece) {
  size_ += piece.size();
  if (size_ > longest) throw IoError("a line of over " + format_bytes(longest) + " cannot be forwarded");
  if (!lease_.try_resize(size_)) throw IoError("too many lines over max_line are waiting to be forwarded");
  write_all(file_.get(), piece, "a long line");
  if (!piece.ends_with('\n')) return;
  const void* start = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file_.get(), 0);
  if (start == MAP_FAILED) throw errno_error("cannot read a long line back");
  text_ = {static_cast<const char*>(start), size_};
}

}  // namespace dedupd::net
