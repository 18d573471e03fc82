#include "base/fault.hpp"

namespace dedupd {

FaultText describe(Fault fault) {
  using enum ErrorCode;
  switch (fault) {
    case Fault::none: break;
    case Fault::unclosed_string: return {json, "unclosed string"};
    case Fault::control_character: return {json, "a control character in a string must be escaped"};
    case Fault::bad_utf8: return {json, "not valid UTF-8"};
    case Fault::bad_escape: return {json, "invalid escape"};
    case Fault::bad_number: return {json, "invalid number; lines that are not JSON need input = text"};
    case Fault::expected_value:
      return {json, "expected a JSON value; lines that are not JSON need input = text"};
    case Fault::expected_name: return {json, "expected a member name in double quotes"};
    case Fault::expected_colon: return {json, "expected ':' after a member name"};
    case Fault::expected_comma: return {json, "expected ',' or a closing bracket"};
    case Fault::cut_off: return {json, "the line ends inside an object or array"};
    case Fault::trailing_text: return {json, "text follows the JSON value; send one event a line"};
    case Fault::utf16: return {json, "this is UTF-16; convert it with: iconv -f UTF-16 -t UTF-8"};
    case Fault::pretty_printed:
      return {
          json,
          "this JSON spans several lines; convert it with: jq -c . (for an array of events: jq -c '.[]')"};
    case Fault::too_deep: return {depth, "nested more than 1024 levels"};
    case Fault::key_absent: return {key, "a key field is absent"};
    case Fault::key_empty: return {key, "a key field is null or empty"};
    case Fault::array_of_events:
      return {key, "this is an array of events; for one event a line, convert it with: jq -c '.[]'"};
    case Fault::key_has_several_fields:
      return {key, "the key has several fields; send an event, not a value"};
    case Fault::too_long:
      return {length,
              "the line is longer than max_line; if it is an array of events, convert it with: jq -c '.[]'"};
    case Fault::no_buffer: return {length, "no buffer memory is left for a line this long"};
    case Fault::unfinished: return {length, "the input broke off inside this line"};
    case Fault::filter_full: return {full, "the filter has no room for a new key"};
    case Fault::too_many_claims: return {full, "no memory is left for claims; commit sooner"};
    case Fault::storage_failing: return {storage, "keys cannot be recorded now; see the daemon's log"};
    case Fault::state_damaged:
      return {storage, "the filter's stored state cannot be loaded; see the daemon's log"};
    case Fault::transaction_expired:
      return {expired, "the transaction passed transaction_timeout; send rollback"};
    case Fault::no_filter: return {command, "no filter is selected; send use NAME"};
    case Fault::not_authenticated: return {denied, "send auth TOKEN first"};
  }
  return {command, "no fault"};
}

}  // namespace dedupd
