# jq 1.8's builtins, where jaq's differ or are absent. A name that starts with `_` is ours.

# The built-in `range` yields without evaluating anything, so it would escape the step count.
def _range($a; $b; $c): range($a; $b; $c);
def range($a; $b; $c): if $c == 0 then empty else _range($a; $b; $c) | . end;
def range($a; $b): if [$a, $b] | all(isnumber) then range($a; $b; 1) else error("range needs numbers") end;
def range($b): range(0; $b);

# `//` before a constant. False gives way to it too, but is no gap.
def _or(f; default): f // (if any(f; . == false) then default else default | _default end);

# `//` after a field, before what is no constant.
def _else(f; other): if [f?] == [false] and _keeps_false then false else f // other end;

# Indexing
def _null: null;
def _key: if isstring then . else error("cannot use \(type) as an object's key") end;
def _at($k):
  if ($k | isstring) then .[$k]
  elif ($k | isnumber) and (isobject | not) then .[$k | trunc | floor]
  elif ($k | isobject) and (isobject | not) or ($k | isarray) and isarray then .[$k]
  else error("cannot index \(type) with \($k | type)") end;
def _slice($from; $to):
  if isobject then error("cannot slice an object")
  else .[{start: ($from | if isnumber then floor end), end: ($to | if isnumber then ceil end)}] end;
def getpath($path): reduce $path[] as $k (.; _at($k));
def nth($n): _at($n);
def first: _at(0);
def last: _at(-1);
def _has($k): has($k);
def has($k):
  if isobject and ($k | isstring) or . == null then _has($k)
  elif isarray and ($k | isnumber) then $k >= 0 and $k < length
  else error("cannot ask whether \(type) has \($k | type) as a key") end;
def in(xs): . as $k | xs | has($k);

# Updates
def setpath($path; $value): _setpath($path; $value);
def delpaths($paths): _delpaths($paths);
def del(f): _delpaths([path(f)]);
def map_values(f): _modify(.[]; f);
def walk(f): def w: if isobject then map_values(w) elif isarray then map(w) end | f; w;
def pick(f): . as $whole | reduce path(f) as $path (null; _setpath($path; $whole | getpath($path)));
def from_entries: reduce .[] as $entry ({};
  . + ($entry | {(.key // .Key // .name // .Name | _key): (if has("value") then .value else .Value end)}));
def with_entries(f): to_entries | map(f) | from_entries;

# Text
def tojson: _tojson;
def fromjson: _fromjson;
def _tostring: if isstring then . else _tojson end;
def tostring: _tostring;
def tonumber: _tonumber;
def toboolean:
  if isboolean then . elif . == "true" then true elif . == "false" then false
  else error("\(_tojson) is not a boolean") end;
def trimstr($x): ltrimstr($x) | rtrimstr($x);
def _scalar: if . >= [] then error("cannot join \(type) into text") elif . == null then "" else tostring end;
def join($x): reduce .[] as $item (null; if . == null then "" else . + $x end + ($item | _scalar)) // "";
def _row(quote; $x): if isarray then map(if isstring then quote end) | join($x) else error("\(type) is not a row") end;
def _swap($a; $b): split($a) | join($b);
def @text: tostring;
def @json: _tojson;
def @html: tostring | escape_html;
def @uri: tostring | encode_uri;
def @base64: tostring | encode_base64;
def @base64d: tostring | . + ["", "", "==", "="][length % 4] | decode_base64;
def @sh: [if isarray then .[] end | if isstring then "'\(escape_sh)'" elif . == null then "null" end] | join(" ");
def @csv: _row("\"\(_swap("\""; "\"\""))\""; ",");
def @tsv: _row(_swap("\\"; "\\\\") | _swap("\t"; "\\t") | _swap("\n"; "\\n") | _swap("\r"; "\\r"); "\t");

# Regular expressions
def _named: reduce (.captures[] | select(.name)) as $group ({}; . + {($group.name): $group.string});
def match($re; $flags): _match($re; $flags)[];
def match($re): if $re | isarray then match($re[0]; $re[1]) else match($re; null) end;
def test($re; $flags): _match($re; $flags) != [];
def test($re): isempty(match($re)) | not;
def capture($re; $flags): match($re; $flags) | _named;
def capture($re): match($re) | _named;
def scan($re; $flags): match($re; "g" + $flags) | if .captures == [] then .string else [.captures[].string] end;
def scan($re): scan($re; null);
def split($re; $flags): _between(_match($re; "g" + $flags));
def splits($re; $flags): split($re; $flags)[];
def splits($re): splits($re; null);
def sub($re; text; $flags):
  _match($re; $flags) as $matches
  | _between($matches) as $kept
  | [$matches[] | [_named | text]] as $texts
  | (range($texts | map(length) | max // 0) as $n
    | reduce range($texts | length) as $i ($kept[0]; . + $texts[$i][$n] + $kept[$i + 1])) // .;
def sub($re; text): sub($re; text; "");
def gsub($re; text; $flags): sub($re; text; "g" + $flags);
def gsub($re; text): sub($re; text; "g");

# Collections
def _contains($x): contains($x);
def contains($x): if type == ($x | type) then _contains($x) else error("\(type) cannot contain \($x | type)") end;
def inside(xs): . as $x | xs | contains($x);
def _indices($x): indices($x);
def indices($x): if isarray or isstring then _indices($x) else _at($x) end;
def index($x): indices($x) | first;
def rindex($x): indices($x) | _slice(-1; null) | first;
def _reverse: reverse;
def reverse: if length == 0 then [] else _reverse end;
def flatten($depth):
  if $depth < 0 then error("flatten needs a depth from 0")
  else [.[] | if isarray and $depth > 0 then flatten($depth - 1)[] end] end;
def flatten: flatten(infinite);
def transpose: [range(map(length) | max // 0) as $i | map(_at($i))];
def _combinations: combinations;
def combinations: if length == 0 then [] else _combinations end;
def _limit($n; f): limit($n; f);
def limit($n; f): if $n < 0 then error("limit needs a count from 0") else _limit($n; f) end;
def nth($n; f): if $n < 0 then error("nth needs an index from 0") else first(skip($n; f)) end;
def IN(s): any(s == .; .);
def IN(source; s): any(source == s; .);
def INDEX(rows; key): [rows | {(key | tostring): .}] | add // {};
def INDEX(key): INDEX(.[]; key);

# Numbers and times
def gamma: lgamma;
def nearbyint: rint;
def todate: strftime("%Y-%m-%dT%H:%M:%SZ");
def todateiso8601: todate;
def _mktime: mktime;
def mktime: _mktime | floor;
