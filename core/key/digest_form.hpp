#pragma once

// How a key becomes a fingerprint. This is part of the stored format: see docs/state-format.md.

#include <xxhash.h>

#include <array>
#include <string>
#include <string_view>

#include "base/fingerprint.hpp"
#include "key/key_spec.hpp"
#include "key/number.hpp"
#include "key/secret.hpp"

namespace dedupd::key {

/// Folds JSON values into fingerprints, so that equal values get equal ones.
class DigestForm {
 public:
  using Value = Fingerprint;
  using Object = Fingerprint;
  using Array = Fingerprint;
  using Fields = Fingerprint;

  DigestForm(const Secret& secret, std::string& scratch) : secret_(secret), scratch_(scratch) {}

  [[nodiscard, gnu::flatten]] Value string(std::string_view /*spelling*/, std::string_view characters) const {
    return hash(Domain::string, characters);
  }
  [[nodiscard]] Value word(std::string_view word) const {
    return hash(Domain::word, is_letter(word.front()) ? word : canonical_number(word, scratch_));
  }
  /// Holds the place of an ignored element or an absent field.
  static Value gap() { return {}; }

  // Members are summed: their order is lost, but a repeated one still counts.
  void add_member(Object& object, const Value& name, const Value& value) const {
    add(object, hash_pair(Domain::member, name, value));
  }
  [[nodiscard]] Value close_object(const Object& object) const {
    return hash_pair(Domain::object, object, {});
  }

  void add_element(Array& array, const Value& value) const {
    array = hash_pair(Domain::sequence, array, value);
  }
  [[nodiscard]] Value close_array(const Array& array) const {
    return hash_pair(Domain::object, array, {1, 0});
  }

  void add_field(Fields& fields, const Path& /*path*/, const Value& value) const {
    add_element(fields, value);
  }
  [[nodiscard]] Value close_fields(const Fields& fields) const {
    return hash_pair(Domain::object, fields, {2, 0});
  }

  /// For a key field that an event has more than once.
  static void add(Value& sum, const Value& value) { sum = {sum.low + value.low, sum.high + value.high}; }
  [[nodiscard]] Value close_several(const Value& sum) const { return hash_pair(Domain::several, sum, {}); }

 private:
  [[nodiscard]] Value hash(Domain domain, std::string_view bytes) const {
    const std::uint8_t* part = &secret_.bytes[static_cast<std::size_t>(domain) * Secret::domain_bytes];
    const XXH128_hash_t hash =
        XXH3_128bits_withSecret(bytes.data(), bytes.size(), part, Secret::domain_bytes);
    return {hash.low64, hash.high64};
  }

  [[nodiscard, gnu::flatten]] Value hash_pair(Domain domain, const Value& first, const Value& second) const {
    const std::array<std::uint64_t, 4> words{first.low, first.high, second.low, second.high};
    return hash(domain, {reinterpret_cast<const char*>(words.data()), sizeof words});
  }

  const Secret& secret_;
  std::string& scratch_;
};

}  // namespace dedupd::key
