-- Each line is selected from `runs`: whole, with no rows, and in large and small groups.
count(*), count(1), count(score), count(NULL), count(DISTINCT score), count(DISTINCT category), count(score) - count(*)
sum(1), sum(score), sum(tokens), sum(line), sum(DISTINCT repeat), sum(cold), avg(2), avg(score), mean(line), avg(cold::INT), avg(DISTINCT score)
min(score), max(score), min(tool), max(category), min(cold), max(1), max(line) - min(line), epoch(max(started_at))
median(score), median(line), quantile_cont(latency_ms, 0.95), quantile_cont(line, 0), quantile_disc(latency_ms, 0.5), quantile_disc(line, 0.9), quantile_disc(line, 0.1), quantile_disc(score, 1)
stddev(score), stddev_samp(line), stddev_pop(score), variance(tokens), var_samp(score), var_pop(score)
corr(score, latency_ms), covar_samp(score, latency_ms), covar_pop(tokens, line)
count(*) FILTER (WHERE score = 1) - count(*) FILTER (WHERE score < 1), sum(1) FILTER (WHERE cold), avg(score) FILTER (WHERE repeat = 1), count(DISTINCT tool) FILTER (WHERE cold)
count_if(score > 0.5), bool_and(cold), bool_or(cold), sum(CASE WHEN status = 'ok' THEN 1 ELSE 0 END) / count(*)
first(score ORDER BY line), last(score ORDER BY tokens DESC, line), any_value(score ORDER BY line), first(line ORDER BY line) FILTER (WHERE cold)
string_agg(category, '; ' ORDER BY line), string_agg(DISTINCT status ORDER BY status), group_concat(line ORDER BY line DESC), listagg(tool, '' ORDER BY line)
array_agg(score ORDER BY line), list(DISTINCT category ORDER BY category), list(line ORDER BY line) FILTER (WHERE cold)
round(100.0 * count(score) / nullif(count(*), 0), 1), coalesce(sum(tokens), 0), stddev(score) / sqrt(count(score)), CASE WHEN count(score) = count(*) THEN avg(score) END
100.0 * count(*) / sum(count(*)) OVER (), rank() OVER (ORDER BY sum(score) DESC), avg(score) - avg(avg(score)) OVER ()
