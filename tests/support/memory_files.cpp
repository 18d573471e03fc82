#include "support/memory_files.hpp"

#include <algorithm>
#include <random>

namespace dedupd::test {

class MemoryFiles::Handle final : public store::File {
 public:
  Handle(MemoryFiles& files, std::string path, std::shared_ptr<Inode> inode)
      : files_(files), path_(std::move(path)), inode_(std::move(inode)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    return offset > inode_->data.size() ? 0 : inode_->data.copy(into.data(), into.size(), offset);
  }

  void write(std::uint64_t offset, std::string_view head, std::string_view body) override {
    const std::string bytes = std::string(head).append(body);
    try {
      files_.attempt("write", path_);
    } catch (const IoError&) {
      place(offset, bytes.substr(0, bytes.size() - 1));
      throw;
    }
    place(offset, bytes);
  }

  void truncate(std::uint64_t size) override {
    files_.attempt("truncate", path_);
    inode_->data.resize(size);
    inode_->lost_up_to = std::min(inode_->lost_up_to, size);
  }

  void sync() override {
    try {
      files_.attempt("sync", path_);
    } catch (const IoError&) {
      inode_->lost_up_to = inode_->data.size();
      throw;
    }
    std::string synced = inode_->data;
    for (std::size_t i = inode_->durable.size(); i < inode_->lost_up_to; ++i) synced[i] = 0;
    inode_->durable = synced;
  }

  std::uint64_t size() override { return inode_->data.size(); }

 private:
  void place(std::uint64_t offset, const std::string& bytes) {
    inode_->data.resize(std::max(inode_->data.size(), offset + bytes.size()));
    inode_->data.replace(offset, bytes.size(), bytes);
  }

  MemoryFiles& files_;
  std::string path_;
  std::shared_ptr<Inode> inode_;
};

MemoryFiles::MemoryFiles(const MemoryFiles& other)
    : FileSystem(other), names_(other.names_), durable_names_(other.durable_names_) {
  std::map<const Inode*, std::shared_ptr<Inode>> copies;
  for (Names* names : {&names_, &durable_names_}) {
    for (auto& [name, inode] : *names) {
      std::shared_ptr<Inode>& copy = copies[inode.get()];
      if (!copy) copy = std::make_shared<Inode>(*inode);
      inode = copy;
    }
  }
}

void MemoryFiles::crash(Crash kind, std::uint64_t seed) {
  if (kind == Crash::keep) return;
  std::mt19937_64 random(seed);
  const auto survives = [&] { return kind == Crash::garble && random() % 2 == 0; };
  std::erase_if(durable_names_,
                [&](const auto& entry) { return !names_.contains(entry.first) && survives(); });
  for (const auto& [name, inode] : names_) {
    if (survives()) durable_names_[name] = inode;
  }
  names_ = durable_names_;
  for (const auto& [name, inode] : names_) {
    std::string left = inode->durable;
    if (survives()) left.resize(std::max(left.size(), inode->data.size()));
    for (std::size_t i = 0; kind == Crash::garble && i < std::min(left.size(), inode->data.size()); ++i) {
      if (left[i] != inode->data[i])
        left[i] = random() % 200 == 0 ? static_cast<char>(random()) : inode->data[i];
    }
    *inode = {left, left};
  }
}

std::map<std::string, std::string> MemoryFiles::contents() const {
  std::map<std::string, std::string> all;
  for (const auto& [name, inode] : names_) all[name] = inode->data;
  return all;
}

void MemoryFiles::put(const std::string& path, const std::string& content) {
  durable_names_[path] = names_[path] = std::make_shared<Inode>(Inode{content, content});
}

void MemoryFiles::attempt(const std::string& call, const std::string& path) const {
  if (allows && !allows(call, path)) throw IoError("cannot " + call + " " + path);
}

std::unique_ptr<store::File> MemoryFiles::create(const std::string& path, Use /*use*/) {
  attempt("create", path);
  std::shared_ptr<Inode>& inode = names_[path];
  if (!inode) inode = std::make_shared<Inode>();
  *inode = {};
  return open(path, Use::general);
}

std::unique_ptr<store::File> MemoryFiles::open(const std::string& path, Use /*use*/) {
  if (!names_.contains(path)) throw IoError("cannot open " + path);
  return std::make_unique<Handle>(*this, path, names_.at(path));
}

void MemoryFiles::rename(const std::string& from, const std::string& to) {
  attempt("rename", from);
  names_[to] = names_.at(from);
  names_.erase(from);
}

void MemoryFiles::remove(const std::string& path) {
  attempt("remove", path);
  names_.erase(path);
}

std::vector<std::string> MemoryFiles::list(const std::string& folder) {
  std::vector<std::string> found;
  for (const auto& [name, inode] : names_) {
    if (name.starts_with(folder + "/")) found.push_back(name.substr(folder.size() + 1));
  }
  return found;
}

void MemoryFiles::sync_folder(const std::string& folder) {
  attempt("sync folder", folder);
  const auto is_inside = [&](const auto& entry) { return entry.first.starts_with(folder + "/"); };
  std::erase_if(durable_names_, is_inside);
  std::ranges::copy_if(names_, std::inserter(durable_names_, durable_names_.end()), is_inside);
}

std::unique_ptr<store::FolderLock> MemoryFiles::lock_folder(const std::string& /*folder*/) {
  return std::make_unique<store::FolderLock>();
}

}  // namespace dedupd::test
