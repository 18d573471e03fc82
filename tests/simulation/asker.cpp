#include "engine/upkeep.hpp"
#include "simulation/client.hpp"

namespace dedupd::simulation {
namespace {

class Asker : public Client {
 protected:
  explicit Asker(Scene& scene) : Client(scene, "ask") {}

  using Hear = std::function<void(const std::string& reply)>;

  void command(const std::string& line, std::function<void()> on_sent = [] {}, Hear hear = [](auto&) {}) {
    write(line, std::move(on_sent), scene_.chance.among({"\n", "\r\n", "\n\n"}));
    awaited_.push_back(std::move(hear));
  }

  void use_filter(const std::string& name) {
    filter_ = name;
    command("use " + name);
  }

  [[nodiscard]] Use like(Way way, std::uint64_t transaction = 0) const {
    return {.filter = filter_, .way = way, .client = id_, .transaction = transaction};
  }

  void begin() {
    command("begin", [this] { expiry_ = history_.now.after(transaction_timeout); });
  }

  Use* ask(Use& use) {
    uses_.push_back(&use);
    const auto on_sent = [this, &use] {
      use.judged.from = history_.now;
      if (use.transaction != 0) use.expiry = expiry_;
      if (use.way == Way::add) use.recorded = {history_.now};
    };
    command((use.way == Way::check ? "check " : "") + use.line, on_sent,
            [this, &use](const std::string& reply) { take_verdict(use, reply); });
    return &use;
  }

  /// A rollback follows, since the transaction may have expired.
  void commit(const std::vector<Use*>& claims) {
    const auto on_sent = [this, claims] {
      for (Use* use : claims) {
        use->recorded = {history_.now};
        use->kept_until = history_.now;
      }
    };
    command("commit", on_sent, [this, claims](const std::string& reply) {
      history_.note("commit: " + reply.substr(0, reply.find(':')));
      for (Use* use : claims) {
        use->is_confirmed = reply == "ok";
        use->recorded =
            reply == "ok" ? std::optional<Span>({use->recorded->from, history_.now}) : std::nullopt;
      }
    });
    roll_back(claims);
  }

  void roll_back(const std::vector<Use*>& claims) {
    const auto on_sent = [this, claims] {
      for (Use* use : claims) use->kept_until = std::min(use->kept_until, history_.now);
    };
    command("rollback", on_sent, [this, claims](const std::string& /*reply*/) {
      for (Use* use : claims) use->released = std::min(use->released, history_.now);
    });
  }

  void clear() {
    Loss& loss = history_.losses.emplace_back(Loss{filter_, {}, {never}});
    command(
        "clear " + filter_, [this, &loss] { loss.when.from = history_.now; },
        [this, &loss](const std::string& reply) {
          history_.note("clear: " + reply.substr(0, reply.find(':')));
          loss.when.to = history_.now;
          loss.is_certain = reply == "ok";
        });
  }

  void conclude(bool is_orderly) override {
    if (is_orderly && !awaited_.empty() && !history_.has_trouble({opened_, history_.now}))
      throw Violation("client " + std::to_string(id_) + " got too few replies");
    // The daemon may have some of its lines still to read, but no time passes until it has.
    const Moment end = history_.now.after(Duration(1));
    for (Use* use : uses_) {
      use->kept_until = std::min(use->kept_until, history_.now);
      use->released = std::min(use->released, end);
      if (use->recorded) use->recorded->to = std::min(use->recorded->to, end);
    }
  }

  std::vector<Use*> uses_;

 private:
  void take_verdict(Use& use, const std::string& reply) {
    use.judged.to = history_.now;
    // The clock may overshoot a timer by up to one round of upkeep.
    if (use.way == Way::claim)
      use.released = history_.now.after(transaction_timeout + engine::Upkeep::interval + Duration(1));
    use.answer = reply == "new"    ? Answer::fresh
                 : reply == "seen" ? Answer::seen
                 : reply == "held" ? Answer::held
                                   : Answer::error;
    if (use.answer == Answer::error) use.error = reply.substr(6, reply.find(':') - 6);
    ++history_.counts["reply: " + reply.substr(0, reply.find(':'))];
    if (use.way != Way::add || !use.recorded) return;
    use.recorded->to = history_.now;
    use.is_confirmed = true;
  }

  void take_input() override {
    for (; const std::optional<std::string> reply = wire_.take_line(); awaited_.pop_front()) {
      if (awaited_.empty()) throw Violation("a reply too many: " + *reply);
      awaited_.front()(*reply);
    }
  }

  std::deque<Hear> awaited_;
  std::string filter_ = "default";
  Moment expiry_;
};

class RandomAsker final : public Asker {
 public:
  RandomAsker(Scene& scene, bool administers) : Asker(scene) {
    Chance& chance = scene.chance;
    for (std::uint64_t parts = 1 + chance.below(5); parts > 0; --parts) {
      if (chance.one_in(5)) use_filter(chance.among({"default", "extra"}));
      if (administers) chance.one_in(6) ? clear() : command(chance.among({"save", "save", "reload"}));
      const std::uint64_t transaction = chance.one_in(2) ? ++scene.last_id : 0;
      if (transaction != 0) begin();
      std::vector<Use*> claims;
      for (std::uint64_t events = 1 + chance.below(10); events > 0; --events) {
        const Way way = chance.one_in(4) ? Way::check : transaction != 0 ? Way::claim : Way::add;
        Use* use = ask(scene.make_event(like(way, transaction)));
        if (way == Way::claim) claims.push_back(use);
      }
      if (transaction != 0) chance.one_in(4) ? roll_back(claims) : commit(claims);
    }
  }
};

class Auditor final : public Asker {
 public:
  explicit Auditor(Scene& scene) : Asker(scene) {
    for (const char* filter : {"default", "extra"}) {
      use_filter(filter);
      for (std::uint64_t key = 1; key <= scene.newest_key; ++key) {
        begin();
        roll_back({ask(scene.make_event(like(Way::claim, ++scene.last_id), key))});
      }
    }
  }

 private:
  void conclude(bool /*is_orderly*/) override {
    for (const Use* use : uses_) {
      if (use->answer != Answer::fresh && use->answer != Answer::seen && use->error != "full")
        throw Violation("all is quiet, and yet: " + describe(*use));
    }
  }
};

}  // namespace

std::unique_ptr<Client> make_asker(Scene& scene, bool administers) {
  return std::make_unique<RandomAsker>(scene, administers);
}

std::unique_ptr<Client> make_auditor(Scene& scene) {
  return std::make_unique<Auditor>(scene);
}

}  // namespace dedupd::simulation
