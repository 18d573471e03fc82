#include "store/generation_file.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <deque>
#include <future>

namespace dedupd::store {
namespace {

constexpr std::size_t block_bytes = 1U << 20U;
constexpr std::size_t piece_bytes = 16 * block_bytes;
constexpr std::size_t pieces_at_once = 4;

struct alignas(FileSystem::bulk_alignment) Block {
  std::array<std::uint64_t, block_bytes / 8> words;
};

}  // namespace

std::uint64_t generation_file_bytes(std::uint64_t array_bytes) {
  return (array_bytes + FileSystem::bulk_alignment - 1) / FileSystem::bulk_alignment *
         FileSystem::bulk_alignment;
}

std::uint64_t write_bits(FileSystem& files, const std::string& path, const filter::BitArray& bits,
                         const Progress& progress) {
  const std::unique_ptr<File> file = files.create(path, FileSystem::Use::bulk);
  // The array moves on, so the checksum has to be taken of the very bytes that are written.
  const auto block = std::make_unique_for_overwrite<Block>();
  char* const copy = reinterpret_cast<char*>(block->words.data());
  const std::size_t total = bits.raw_bytes().size();
  std::uint64_t checksum = 0;
  for (std::size_t offset = 0; offset < total; offset += block_bytes) {
    const std::size_t length = std::min(block_bytes, total - offset);
    bits.copy_words(offset / 8, std::span(block->words).first(length / 8));
    checksum = XXH3_64bits_withSeed(copy, length, checksum);
    std::fill(copy + length, copy + generation_file_bytes(length), 0);
    file->write(offset, {copy, generation_file_bytes(length)}, {});
    progress(length);
  }
  file->sync();
  return checksum;
}

void read_bits(FileSystem& files, const std::string& path, const filter::BitArray& bits,
               std::uint64_t checksum, const Progress& progress) {
  const std::unique_ptr<File> file = files.open(path, FileSystem::Use::bulk);
  const std::size_t total = bits.raw_bytes().size();
  // The array is whole pages, so the padding has room.
  const std::span<char> padded(bits.raw_bytes().data(), generation_file_bytes(total));
  if (file->size() != padded.size()) {
    throw Damage(path, fmt::format("is damaged: it has {} bytes, not {}", file->size(), padded.size()));
  }
  // Several reads at once keep the disk busy while pages are faulted in and the checksum is taken.
  const auto launch = total > piece_bytes ? std::launch::async : std::launch::deferred;
  std::deque<std::future<std::size_t>> reads;
  std::size_t requested = 0;
  std::uint64_t found = 0;
  for (std::size_t offset = 0; offset < total; offset += block_bytes) {
    for (; reads.size() < pieces_at_once && requested < total; requested += piece_bytes) {
      const std::span<char> piece =
          padded.subspan(requested, std::min(piece_bytes, padded.size() - requested));
      reads.push_back(std::async(launch, [&file, requested, piece] { return file->read(requested, piece); }));
    }
    if (offset % piece_bytes == 0) {
      progress(reads.front().get());
      reads.pop_front();
    }
    found = XXH3_64bits_withSeed(&padded[offset], std::min(block_bytes, total - offset), found);
  }
  if (found != checksum) throw Damage(path, "is damaged: its checksum is wrong");
}

}  // namespace dedupd::store
