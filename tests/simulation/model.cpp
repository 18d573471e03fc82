#include "simulation/model.hpp"

#include <algorithm>

namespace dedupd::simulation {
namespace {

/// The uses of one key in one filter.
class KeyModel {
 public:
  KeyModel(const History& history, const Terms& terms, const std::vector<const Use*>& uses)
      : history_(history), terms_(terms), uses_(uses) {}

  void check(const Use& use) const {
    if (use.key == no_key && use.answer != Answer::error) {
      const bool has_passed = use.way == Way::forward && use.answer == Answer::fresh;
      return require(has_passed || use.answer == Answer::none, "was dropped or judged", use);
    }
    switch (use.answer) {
      case Answer::none: return;
      case Answer::seen:
        return require(any_other(use, &KeyModel::explains_seen), "was taken for a repeat, and is none", use);
      case Answer::held: return require(any_other(use, &KeyModel::explains_held), "was held by nobody", use);
      case Answer::error: return require(explains_error(use), "was refused without cause", use);
      case Answer::fresh:
        require(!any_other(use, &KeyModel::was_remembered_before), "had a key that was forgotten", use);
        require(!any_other(use, &KeyModel::had_it_claimed), "had a key that was claimed", use);
        return require(!any_other(use, &KeyModel::got_the_same_new), "got a second `new`", use);
    }
  }

 private:
  using Relation = bool (KeyModel::*)(const Use& other, const Use& use) const;

  [[nodiscard]] bool any_other(const Use& use, Relation relation) const {
    return std::ranges::any_of(uses_, [&](const Use* other) {
      const bool comes_later = other->client == use.client && other->number >= use.number;
      return !comes_later && (this->*relation)(*other, use);
    });
  }

  static bool may_be_fresh(const Use& use) {
    return use.way != Way::check && (use.answer == Answer::fresh || use.answer == Answer::none);
  }

  /// A forwarded event may also have passed unjudged.
  [[nodiscard]] bool is_surely_recorded(const Use& use) const {
    if (use.answer != Answer::fresh || !use.is_confirmed) return false;
    return use.way != Way::forward ||
           (!terms_.may_be_full && !history_.has_trouble({use.judged.from, use.recorded->to}));
  }

  [[nodiscard]] bool may_be_forgotten(const Use& first, const Use& use) const {
    const Span between{first.recorded->from, use.judged.to};
    if (terms_.window > Duration::zero() && between.to.time - between.from.time > terms_.window) return true;
    return std::ranges::any_of(history_.losses, [&](const Loss& loss) {
      return loss.filter == use.filter && loss.when.overlaps(between) && first.recorded->to >= loss.since;
    });
  }

  [[nodiscard]] bool must_be_forgotten(const Use& first, const Use& use) const {
    const Span between{first.recorded->to, use.judged.from};
    const bool has_aged = terms_.window > Duration::zero() &&
                          between.to.time - between.from.time > terms_.window * 5 / 4 &&
                          std::ranges::none_of(history_.steps_back, [&](Moment step) {
                            return first.recorded->from <= step && step <= use.judged.to;
                          });
    return has_aged || std::ranges::any_of(history_.losses, [&](const Loss& loss) {
             return loss.is_certain && loss.filter == use.filter && between.from < loss.when.from &&
                    loss.when.to < between.to;
           });
  }

  [[nodiscard]] bool explains_seen(const Use& other, const Use& use) const {
    if (!may_be_fresh(other)) return false;
    if (other.way == Way::claim && other.transaction == use.transaction) return true;
    return other.recorded && other.recorded->from <= use.judged.to && !must_be_forgotten(other, use);
  }

  [[nodiscard]] bool explains_held(const Use& other, const Use& use) const {
    return may_be_fresh(other) && other.way != Way::add && other.client != use.client &&
           use.judged.overlaps({other.judged.from, other.released});
  }

  [[nodiscard]] bool explains_error(const Use& use) const {
    if (use.error == use.defect) return true;
    if (use.error == "expired") return use.judged.to >= use.expiry;
    if (use.error == "command") return use.filter == "extra";            // It comes and goes.
    if (use.error == "length") return history_.has_trouble(use.judged);  // A stop cut it off.
    if (use.way == Way::check || any_other(use, &KeyModel::was_remembered_before)) return false;
    return use.error == "storage" ? history_.has_trouble(use.judged)
                                  : use.error == "full" && terms_.may_be_full;
  }

  [[nodiscard]] bool had_it_claimed(const Use& other, const Use& use) const {
    if (other.way != Way::claim || other.answer != Answer::fresh || use.transaction == 0) return false;
    return other.transaction == use.transaction ||
           (use.filter == "default" && other.judged.to < use.judged.from &&
            use.judged.to < std::min(other.expiry, other.kept_until) &&
            !history_.has_trouble({other.judged.from, use.judged.to}));
  }

  [[nodiscard]] bool was_remembered_before(const Use& other, const Use& use) const {
    if (!is_surely_recorded(other) || (use.way == Way::forward && !is_surely_recorded(use))) return false;
    return (other.client == use.client || other.recorded->to < use.judged.from) &&
           !may_be_forgotten(other, use);
  }

  /// The one exception is a plain `add` of a key that is claimed.
  [[nodiscard]] bool got_the_same_new(const Use& other, const Use& use) const {
    return is_surely_recorded(other) && is_surely_recorded(use) &&
           (other.way == Way::add) == (use.way == Way::add) && !may_be_forgotten(other, use) &&
           !may_be_forgotten(use, other);
  }

  void require(bool holds, const std::string& otherwise, const Use& use) const {
    if (holds) return;
    std::string story = "event " + std::to_string(use.number) + " " + otherwise;
    for (const Use* other : uses_) {
      if (other == &use || (use.key != no_key && other->judged.from <= use.judged.to))
        story += "\n  " + describe(*other);
    }
    throw Violation(story);
  }

  const History& history_;
  Terms terms_;
  const std::vector<const Use*>& uses_;
};

}  // namespace

void check_promises(const History& history, const Terms& terms) {
  std::map<std::pair<std::string, std::uint64_t>, std::vector<const Use*>> by_key;
  for (const Use& use : history.uses) {
    if (use.judged.from < never) by_key[{use.filter, use.key}].push_back(&use);
  }
  for (const auto& [key, uses] : by_key) {
    const KeyModel model(history, key.first == "default" ? terms : Terms{}, uses);
    for (const Use* use : uses) model.check(*use);
  }
}

}  // namespace dedupd::simulation
