#include "protocol/session.hpp"

#include <nlohmann/json.hpp>

#include "protocol/browser_guard.hpp"
#include "protocol/replies.hpp"
#include "protocol/words.hpp"
#include "support/catch.hpp"
#include "support/peer.hpp"

namespace dedupd::test {
namespace {

using namespace protocol;
using namespace std::chrono_literals;
using nlohmann::json;
using Need = Session::Need;

std::string padded_event(std::size_t bytes) {
  return R"({"id":9,"p":")" + std::string(bytes - 15, 'x') + "\"}";
}

}  // namespace

TEST_CASE("The replies are the same wherever the bytes are cut", "[protocol]") {
  const Emit emit = GENERATE(Emit::verdicts, Emit::json, Emit::fresh, Emit::seen, Emit::tagged);
  const std::string bytes = "\xEF\xBB\xBF{\"id\":1}\r\n\r\n {\"id\":1.0}\n{\"id\":\"cut\ncheck 1\n" +
                            padded_event(101) + "\n" + padded_event(150) + "\r\n\xEF\xBB\xBF" +
                            padded_event(100) +
                            "\r\nuse other\n{\"n\":1}\nping\n{\"n\":1,\"id\":\"\xC3\xA9\"}";
  const auto run = [&](std::size_t first, std::size_t step) {
    Daemon daemon;
    Peer peer(daemon, emitting(emit));
    std::string out = peer.send(bytes.substr(0, first));
    for (std::size_t at = first; at < bytes.size(); at += step) out += peer.send(bytes.substr(at, step));
    return out + peer.end();
  };
  const std::string whole = run(0, bytes.size());
  CHECK(run(0, 1) == whole);
  for (std::size_t cut = 1; cut < bytes.size(); ++cut) REQUIRE(run(cut, bytes.size()) == whole);
  Daemon daemon;
  CHECK(Peer(daemon).ask(bytes) == "new seen error json seen error length error length new ok new pong seen");
}

TEST_CASE("add and check take a value as a person types it", "[protocol]") {
  Daemon daemon;
  Peer peer(daemon);
  CHECK(peer.ask("check apple\nADD  apple \ncheck \"apple\"\n{\"id\":\"apple\"}") == "new new seen seen");
  CHECK(peer.ask("{\"id\":\"42\"}\ncheck 42\nadd 42\ncheck 4.2e1\ncheck 43") == "new seen new seen new");
  CHECK(peer.ask("check {\"id\":5}\n{\"id\":5}\nadd {\"id\":\nadd null\nadd\nfrobnicate\nnull") ==
        "new new error json error key error command error command error key");
  CHECK(peer.ask("{\"id\":6,\"op\":\"quit\"}\nquit\nping") == "new");
  CHECK(peer.need == Need::nothing);
}

TEST_CASE("After a failed use, no event lands in a filter", "[protocol]") {
  Daemon daemon;
  Peer peer(daemon);
  CHECK(peer.ask("use nope\n{\"id\":1}\nadd 1\nstats\nuse Default\n{\"id\":1}\nuse\n{\"id\":1}") ==
        "error command error command error command error command ok new error command error command");
  CHECK(peer.send("use a\x1B[2Jb\n") ==
        "error command: there is no filter 'a\\x1b[2Jb'; send filters for a list\n");
}

TEST_CASE("A long stream that switches filters keeps each line under its own key", "[protocol]") {
  Daemon daemon;
  std::string lines;
  std::string wanted;
  for (int i = 0; i < 20'000; ++i) {
    if (i % 5000 < 3)
      lines += i % 2 == 0 ? "use other\nuse default\n" : "use default\nuse other\nadd x\nuse default\n";
    if (i % 5000 < 3) wanted += i % 2 == 0 ? "ok\nok\n" : i == 1 ? "ok\nok\nnew\nok\n" : "ok\nok\nseen\nok\n";
    lines += "{\"id\":" + std::to_string(i / 2) + "}\n";
    wanted += i % 2 == 0 ? "new\n" : "seen\n";
  }
  CHECK((Peer(daemon).send(lines) == wanted));
}

TEST_CASE("JSON replies carry the line's number, counting blank lines", "[protocol]") {
  Daemon daemon;
  CHECK(Peer(daemon, emitting(Emit::json)).send("{\"id\":1}\n\n{\"id\":1}\n\"\nping\nfilters\n") ==
        R"({"line":1,"verdict":"new"}
{"line":3,"verdict":"seen"}
{"line":4,"verdict":"error","code":"json","message":"unclosed string"}
{"line":5,"reply":"pong"}
["default","other"]
)");
}

TEST_CASE("stats and explain describe the filter, and record nothing", "[protocol]") {
  Daemon daemon;
  Peer peer(daemon);
  const json explained = json::parse(peer.send("explain {\"x\":1,\"id\":{\"b\":2,\"a\":1}}\n"));
  CHECK(explained.at("key").dump() == R"({"a":1,"b":2})");
  CHECK(explained.at("verdict").dump() == "\"new\"");
  peer.ask("add 1\nadd 1\nadd 2\ncheck 1\n{}");
  const json stats = json::parse(peer.send("stats\n"));
  CHECK(explained.at("bits").size() == stats.at("k").get<std::size_t>());
  CHECK(json{stats["keys"], stats["new"], stats["seen"], stats["checks"], stats["errors"], stats["capacity"]}
            .dump() == "[2,2,1,1,1,1000]");
  CHECK(json::parse(peer.send("explain \xFF\"\n")).at("key").dump() == "\"\xEF\xBF\xBD\\\"\"");
}

TEST_CASE("A transaction's keys last only if it commits in time", "[protocol]") {
  Daemon daemon;
  Peer first(daemon);
  Peer second(daemon);
  CHECK(first.ask("begin\nadd a\nadd a\nbegin") == "ok new seen error command");
  CHECK(second.ask("begin\nadd a\nadd b\ncommit\ncommit") == "ok held new ok error command");
  daemon.rig.clock.pass(60s);
  CHECK(first.ask("add c\ncommit\nping\nrollback\ncheck a\ncheck b") ==
        "error expired error expired error expired ok new seen");
  CHECK(Peer(daemon).ask("begin\nadd d") == "ok new");
  CHECK(first.ask("begin\nadd d\nuse other\nadd e\ncommit\nuse default\ncheck d") ==
        "ok new error command error command ok ok seen");
}

TEST_CASE("Events are passed on byte for byte, and commands are events", "[protocol]") {
  const std::string lines = "{\"id\":1} \r\nquit\n\n{ \"id\":1 }\n" + padded_event(300) + "\n[]\n";
  const auto emitted = [&](Emit emit) {
    Daemon daemon;
    return Peer(daemon, emitting(emit)).send(lines);
  };
  CHECK(emitted(Emit::fresh) == "{\"id\":1} \r\nquit\n" + padded_event(300) + "\n[]\n");
  CHECK(emitted(Emit::seen) == "{ \"id\":1 }\n");
  CHECK(emitted(Emit::tagged) ==
        "{\"id\":1,\"duplicate\":false} \r\nquit\n{ \"id\":1 ,\"duplicate\":true}\n" + padded_event(300) +
            "\n[]\n");
}

TEST_CASE("A second feed waits at the first one's claim, and takes over if that fails", "[protocol]") {
  Daemon daemon;
  Peer first(daemon, emitting(Emit::fresh));
  Peer second(daemon, emitting(Emit::fresh));
  CHECK(first.send("{\"id\":1}\n") == "{\"id\":1}\n");
  engine::Claims delivered = std::move(first.session.output().claims);
  CHECK(first.send("{\"id\":2}\n") == "{\"id\":2}\n");
  CHECK(second.send("{\"id\":0}\n{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n") == "{\"id\":0}\n");
  CHECK(second.need == Need::patience);
  delivered.commit();
  CHECK(second.pump().empty());
  first.session.output().claims.release();
  CHECK(second.pump() == "{\"id\":2}\n{\"id\":3}\n");
  CHECK(second.session.output().dropped == "{\"id\":1}\n");
  CHECK(second.session.output().claims.keys().size() == 3);
}

TEST_CASE("An endless line is refused at once, and not held", "[protocol]") {
  Daemon daemon;
  Peer peer(daemon);
  const std::string piece(10'000, 'x');
  CHECK(peer.send(piece).starts_with("error length: the line is longer than max_line"));
  for (int i = 0; i < 1000; ++i) REQUIRE(peer.send(piece).empty());
  CHECK(peer.session.memory_bytes() < 100'000);
  CHECK(peer.ask("\nadd a") == "new");
}

TEST_CASE("Half-sent lines share one budget", "[protocol]") {
  Daemon daemon(16U << 20U);
  Peer first(daemon);
  Peer second(daemon);
  const std::string half = "add " + std::string(10U << 20U, 'x');
  CHECK(first.send(half).empty());
  CHECK(has(second.send(half), "error length: no buffer memory"));
  CHECK(first.ask("") == "new");
}

TEST_CASE("A text line that broke off is not recorded", "[protocol]") {
  Daemon daemon;
  const Dialect text{.input = engine::Input::text, .has_commands = false};
  Peer broken(daemon, text);
  CHECK(broken.send("quit\n{\"broken\nquit\r\napp") == "new\nnew\nseen\n");
  CHECK(has(broken.end(false), "error length"));
  CHECK(Peer(daemon, text).ask("app") == "new");

  Peer at_once(daemon, text);  // TLS can give the last bytes and the break together.
  at_once.session.framer().filled(
      std::string_view("one\ntw").copy(at_once.session.framer().space(6).data(), 6));
  CHECK(at_once.end(false).starts_with("new\nerror length"));
  CHECK(Peer(daemon, text).ask("one\ntw") == "seen new");
}

TEST_CASE("Any text line can be sent to a JSON listener as the same key", "[protocol]") {
  for (const std::string text :
       {"plain", " padded\t", "42", "null", "{\"a\":1}", "\"q\"", "a\\b\x01", "\xFF\xFE raw", " \xC3\xA9"}) {
    Daemon daemon;
    std::string line;
    write_text_event(text, line);
    CHECK(Peer(daemon).send(line) == "new\n");
    CHECK(Peer(daemon, {.input = engine::Input::text}).ask(text) == "seen");
  }
}

TEST_CASE("A read-only listener records nothing", "[protocol]") {
  Daemon daemon;
  CHECK(Peer(daemon, {.read_only = true, .is_administrator = true})
            .ask("add a\n{\"id\":\"a\"}\nadd a\nclear default") == "new new new error denied");
}

TEST_CASE("Nothing is answered before the token, and only an administrator clears", "[protocol]") {
  Daemon daemon;
  Peer peer(daemon, {.token = Token("s3cret")});
  CHECK(peer.ask("add a\nstats\nuse other\nauth s3cret\nadd a\nclear default\nsave") ==
        "error denied error denied error denied ok new error denied error denied");
  CHECK(Peer(daemon, {.token = Token("s3cret")}).ask("auth s3cre\nauth s3cret") == "error denied");
  CHECK(Peer(daemon, {.is_administrator = true}).ask("check a\nclear\nclear nope\nclear default\ncheck a") ==
        "seen error command error command ok new");
}

TEST_CASE("A client reads each error back as its fault", "[protocol]") {
  for (auto i = static_cast<unsigned>(Fault::not_authenticated); i > 0; --i) {
    const engine::Event sent{.key = {}, .fault = static_cast<Fault>(i)};
    std::string reply;
    emit_events(Emit::verdicts, "", {&sent, 1}, 1, reply);
    engine::Event read;
    CHECK(read_verdict(reply.substr(0, reply.size() - 1), read));
    CHECK(read.fault == sent.fault);
  }
}

TEST_CASE("A browser's request is recognised, and a log of requests is not", "[protocol]") {
  CHECK(BrowserGuard(false).sees_http("POST / HTTP/1.1\r\n"));
  CHECK_FALSE(BrowserGuard(false).sees_http("GET /health 200\nERROR: disk full\n"));
  CHECK_FALSE(BrowserGuard(false).sees_http("{}\nPOST / HTTP/1.1\r\nHost: a\r\n"));
  BrowserGuard text(true);
  CHECK_FALSE(text.sees_http("POST / HTTP/1.1\r\nHo"));
  CHECK(text.sees_http("st: a\r\n"));
  CHECK_FALSE(BrowserGuard(true).sees_http("GET /a HTTP/1.1\nGET /b:c HTTP/1.1\n"));
}

}  // namespace dedupd::test
