-- Each line is selected from `runs` joined to `outputs`.
repeat - 2, -repeat, +repeat, repeat * line, line / 4, line // 4, -line // 4, -line % 4, line % -4, mod(-line, 3)
latency_ms / 49 = floor(latency_ms / 49), floor(latency_ms / 49), latency_ms % 100, -score % 0.5, latency_ms // 2
score / 0, score / score, line // nullif(repeat - 1, 0), 1 / 3, 1e3, 7 // 2
line * 0.1 = 0.3, 0.1 + 0.2 = 0.3, (line * 0.5)::INT, 2.5::INT, line * 1000000000000
round(score * 10), round(score, 1), round(-score, 1), round(latency_ms, -2), round(line, 1), round(latency_ms / 7, 3), trunc(score, 1)
ceil(score), ceiling(score), floor(-score), trunc(score * 3), abs(score - 1), abs(-line), sign(score - 0.5)
sqrt(line), cbrt(line), exp(score), ln(line), log(line), log2(line), log10(line), log(2, line), pow(line, 2), power(2, -repeat), pow(line, 0.5)
sin(line), cos(line), tan(score), cot(line), asin(score), acos(score), atan(line), atan2(line, 2), degrees(score), radians(line), pi()
line & 6, line | 1, xor(line, 3)
CAST(score * 10 AS INTEGER), score::VARCHAR, latency_ms::TEXT, line::VARCHAR, cold::INT, cold::VARCHAR, score::BOOLEAN, line::DOUBLE
TRY_CAST(output AS DOUBLE), TRY_CAST(output AS INTEGER), TRY_CAST(output AS BOOLEAN), TRY_CAST(output AS DATE)
CAST(latency_ms / 9 AS DECIMAL(10, 2)), (line / 7)::DECIMAL, CAST(NULL AS VARCHAR), NULL
score = 1, score <> 1, score < 0.5, score >= 0.5, tool < 'c', repeat = '1', repeat = 1.5, cold = 1, score = NULL
cold IS TRUE, cold IS NOT TRUE, cold IS FALSE, cold IS NOT FALSE, cold IS NULL, score IS NOT NULL
score IS DISTINCT FROM 1, category IS NOT DISTINCT FROM NULL
NOT cold, cold AND score > 0.5, cold OR score > 0.5, NOT score = 1, cold AND NULL, cold OR NULL
score BETWEEN 0.25 AND 0.75, score NOT BETWEEN 0.25 AND tokens / 40
score IN (0, 0.5), score NOT IN (0, 1), category IN ('code'), category NOT IN ('code', NULL), repeat IN (1, line), repeat IN (1.0, 2.5)
CASE WHEN score > 0.5 THEN 'high' WHEN score > 0 THEN 'low' END, CASE status WHEN 'ok' THEN 1 WHEN 'error' THEN 0.5 ELSE 0 END
coalesce(score, 0), coalesce(tokens, latency_ms, -1), ifnull(category, 'none'), nullif(score, 0), nullif(repeat, score), if(cold, 1, 2.5)
greatest(score, 0.5), least(score, tokens, 1), greatest(tool, category)
tool || '/' || category, tool || repeat, concat(tool, category, score), concat_ws('-', tool, category, repeat)
lower(output), upper(output), length(output), length(output) - 20, char_length(output), strlen(output), bit_length(output), reverse(output)
trim(output), ltrim(output), rtrim(output), trim(output, 'a '), ltrim(output, 'Z'), trim(BOTH 'a' FROM output), trim(TRAILING 'c' FROM output)
left(output, 2), left(output, -2), right(output, 2), right(output, 9), right(output, -1), left(output, repeat)
substr(output, 2), substr(output, 2, 3), substr(output, 0, 2), substr(output, -2), substr(output, -3, 2), substr(output, repeat), substring(output FROM 2 FOR 2), substr(output, 3, -1)
replace(output, '.', '$1'), replace(output, '', 'x'), lpad(tool, 6, '*'), rpad(tool, 2, '*'), lpad(output, 12, ' ')
strpos(output, '.'), strpos(output, ''), instr(output, 'ch'), position('a' IN output), contains(output, '.'), contains(output, '')
starts_with(output, 'a'), ends_with(output, 'b'), output ^@ 'Z'
split_part(output, ',', 1), split_part(output, ',', 3), split_part(output, ',', -1), split_part(output, '.', 9)
string_split(output, ','), string_split(output, ',')[2], array_length(string_split(output, ',')), array_contains(string_split(output, ','), 'a')
array_to_string(array_reverse(string_to_array(output, ',')), '+')
output LIKE '%.%', output LIKE '_es', output NOT LIKE 'a%', output ILIKE 'zü%', output LIKE '', output LIKE '50%', output ~~ 'y%'
regexp_matches(output, '[0-9]+'), regexp_matches(output, 'YES', 'i'), regexp_full_match(output, 'y|yes'), output ~ 'a', output !~ '.*a.*'
regexp_matches(output, '^\w+,'), regexp_matches(output, '\bri')
started_at > '2025-03-01', started_at < '2025-03-11 04:00', started_at >= TIMESTAMP '2025-03-11 04:00:00', started_at < DATE '2025-02-12', started_at > '2025-03-11T04:00:00Z'
started_at::DATE, started_at::VARCHAR, completed_at::VARCHAR, started_at::DATE - DATE '2025-01-01', started_at::DATE = '2025-01-11'
year(started_at), quarter(started_at), month(started_at), week(started_at), day(started_at), hour(started_at) - 9, minute(started_at), second(started_at)
extract(dow FROM started_at), extract(isodow FROM started_at), date_part('doy', started_at), date_part('isoyear', started_at), epoch(started_at), extract(epoch FROM completed_at - started_at)
strftime(started_at, '%Y-%m-%d %H:%M:%S.%f %a %b %j'), strftime(started_at + INTERVAL '1 day', '%d'), year(strptime('2024/05/06', '%Y/%m/%d'))
row_number() OVER (ORDER BY score DESC, line), row_number() OVER (PARTITION BY tool ORDER BY tokens, line DESC)
lag(score) OVER (PARTITION BY tool ORDER BY line), lead(score, 2) OVER (ORDER BY line DESC), lag(score, 1, -1) OVER (ORDER BY tokens, line)
first_value(score) OVER (PARTITION BY tool ORDER BY latency_ms DESC, line), last_value(score) OVER (PARTITION BY tool ORDER BY line), last_value(category) OVER (ORDER BY category)
last_value(score) OVER (PARTITION BY tool ORDER BY line ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
sum(score) OVER (ORDER BY tokens, line ROWS UNBOUNDED PRECEDING), count(*) FILTER (WHERE cold) OVER (PARTITION BY tool), sum(cold::INT) OVER (ORDER BY line)
score - avg(score) OVER (PARTITION BY tool, model), median(score) OVER (PARTITION BY tool), count(DISTINCT score) OVER (PARTITION BY tool), stddev(score) OVER ()
quantile_cont(latency_ms, 0.9) OVER (PARTITION BY tool), corr(score, line) OVER (PARTITION BY tool), min(tool) OVER (PARTITION BY model)
score > (SELECT avg(score) FROM results), (SELECT tool FROM cells WHERE false), tool IN (SELECT tool FROM cells WHERE baseline)
score IN (SELECT score FROM results WHERE prompt_id = 'q1'), score NOT IN (SELECT score FROM results WHERE false), category NOT IN (SELECT category FROM runs WHERE repeat = 9 OR prompt_id <> 'q1')
round(0.285, 2), round(line * 0.005, 2), (line * 0.005)::DECIMAL(9, 2), line % 0.1, latency_ms % 0.1, line / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2 / 2
completed_at - started_at > INTERVAL '5 hours', completed_at > started_at + INTERVAL 5 HOUR, epoch(started_at - INTERVAL '1' MONTH), extract(millisecond FROM started_at), decade(started_at), century(started_at)
category = ANY(['code', 'x']), tool = ANY(SELECT tool FROM cells WHERE baseline), 'a' = ANY(string_split(output, ',')), [4, 5][repeat], line::UINTEGER
