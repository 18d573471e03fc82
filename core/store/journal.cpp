#include "store/journal.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

namespace dedupd::store {
namespace {

static_assert(std::endian::native == std::endian::little, "the stored format is little-endian");

constexpr std::string_view magic = "dedupd journal 1";
// The mark is rewritten in place, so it has a disk sector to itself.
constexpr std::uint64_t mark_offset = 512;
constexpr std::uint64_t header_bytes = 1024;

struct Mark {
  std::uint64_t synced;
  std::uint64_t checksum;
};

struct Frame {
  std::uint64_t checksum;
  RecordKind kind;
  std::uint32_t length;
  std::uint64_t generation;
  std::int64_t age_ns;
  std::int64_t wall_ns;
};

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

Mark mark_of(std::uint64_t synced) {
  return {synced, XXH3_64bits(&synced, sizeof synced)};
}

/// Seeded with the offset, so that leftovers of a failed write cannot pass for a record elsewhere.
std::uint64_t checksum_of(const Frame& frame, std::uint64_t offset, std::string_view body) {
  const std::string_view rest = bytes_of(frame).substr(sizeof frame.checksum);
  return XXH3_64bits_withSeed(body.data(), body.size(),
                              XXH3_64bits_withSeed(rest.data(), rest.size(), offset));
}

/// Reads a file in large blocks, since most records are small.
class BlockReader {
 public:
  explicit BlockReader(File& file) : file_(file), size_(file.size()) {}

  /// Short if the file is. Valid until the next call.
  std::string_view at(std::uint64_t offset, std::size_t length) {
    if (offset + length > size_) return {};
    if (offset + length > start_ + block_.size()) {
      start_ = offset;
      block_.resize(std::min(size_ - offset, std::max<std::uint64_t>(length, 1U << 20U)));
      block_.resize(file_.read(offset, block_));
    }
    return std::string_view(block_.data(), block_.size()).substr(offset - start_, length);
  }

 private:
  File& file_;
  std::uint64_t size_;
  std::uint64_t start_ = 0;
  std::vector<char> block_;
};

/// Bodies are padded, so that fingerprints can be used where they were read.
constexpr std::uint64_t padded(std::uint64_t length) {
  return (length + 7) / 8 * 8;
}

}  // namespace

Journal::Journal(FileSystem& files, const std::string& folder, const std::string& name)
    : length_(header_bytes), synced_(header_bytes), marked_(header_bytes) {
  std::string header(header_bytes, '\0');
  header.replace(0, magic.size(), magic);
  header.replace(mark_offset, sizeof(Mark), bytes_of(mark_of(header_bytes)));
  replace_file(files, folder, name, header);
  file_ = files.open(folder + "/" + name, FileSystem::Use::appending);
}

void Journal::append(const Record& record) {
  Frame frame{0,
              record.kind,
              static_cast<std::uint32_t>(record.body.size()),
              record.generation,
              record.stamp.age.count(),
              record.stamp.wall.count()};
  frame.checksum = checksum_of(frame, length_, record.body);
  // What a failed write left could complete the next one that fails, which is often a retry of its keys.
  if (std::exchange(has_leftovers_, true)) file_->truncate(length_);
  file_->write(length_, bytes_of(frame), record.body);
  has_leftovers_ = false;
  length_ += sizeof frame + padded(frame.length);
}

void Journal::sync() {
  const std::scoped_lock lock(sync_mutex_);
  if (!sync_failure_.empty()) throw IoError(sync_failure_);
  const std::uint64_t length = length_;
  if (length == synced_) return;
  try {
    file_->sync();
  } catch (const IoError& error) {
    sync_failure_ = error.what();
    throw;
  }
  synced_ = length;
}

void Journal::sync_and_mark() {
  sync();
  const std::scoped_lock lock(sync_mutex_);
  if (marked_ == synced_) return;
  file_->write(mark_offset, bytes_of(mark_of(synced_)), {});
  marked_ = synced_;
}

bool Journal::retract(const Record& last) {
  const std::uint64_t start = length_ - sizeof(Frame) - padded(last.body.size());
  const auto succeeds = [](auto call) {
    try {
      call();
      return true;
    } catch (const IoError&) {
      return false;
    }
  };
  if (!succeeds([&] { file_->truncate(start); })) return false;
  length_ = start;
  if (succeeds([&] { file_->sync(); })) return true;
  succeeds([&] { append(last); });
  return false;
}

JournalExtent read_journal(File& file, const std::string& path,
                           const std::function<void(const Record&)>& visit) {
  BlockReader reader(file);
  const std::string_view header = reader.at(0, header_bytes);
  if (header.size() < header_bytes || !header.starts_with(magic))
    throw Damage(path, "is damaged: it has no journal header");
  Mark mark{};
  std::memcpy(&mark, &header[mark_offset], sizeof mark);
  // A crash can tear the mark itself. Each record still has its own checksum.
  const std::uint64_t synced = mark.checksum == mark_of(mark.synced).checksum ? mark.synced : 0;

  std::uint64_t offset = header_bytes;
  for (Frame frame{};; offset += sizeof frame + padded(frame.length)) {
    const std::string_view head = reader.at(offset, sizeof frame);
    if (head.size() < sizeof frame) break;
    std::memcpy(&frame, head.data(), sizeof frame);
    const std::string_view body = reader.at(offset + sizeof frame, frame.length);
    if (body.size() < frame.length || frame.checksum != checksum_of(frame, offset, body)) break;
    visit({frame.kind, frame.generation, {Duration(frame.age_ns), Duration(frame.wall_ns)}, body});
  }
  if (offset < synced) {
    throw Damage(path, fmt::format("is damaged at byte {}, though {} bytes were synced", offset, synced));
  }
  return {synced, offset};
}

}  // namespace dedupd::store
