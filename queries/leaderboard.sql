-- How does each tool score with each model?
-- The best comes first, under each model or, with one tool, among them.
-- AVG skips nulls, so a cell with a gap is given no mean.
-- Errors and timeouts are those that the records tell of.
-- Every run weighs the same here. `figures` has the published means, with their intervals.
SELECT
    r.model,
    r.metric,
    r.tool,
    CASE WHEN COUNT(r.score) = COUNT(*) THEN AVG(r.score) END AS mean,
    COUNT(*) AS planned,
    SUM(CASE WHEN r.outcome IN ('error', 'crash') THEN 1 ELSE 0 END) AS errors,
    SUM(CASE WHEN r.outcome = 'timeout' THEN 1 ELSE 0 END) AS timeouts,
    SUM(CASE WHEN r.outcome IN ('ok', 'error', 'crash', 'timeout') THEN 0 ELSE 1 END) AS gaps
FROM results r
JOIN metrics m ON r.metric = m.metric
CROSS JOIN (SELECT COUNT(DISTINCT tool) AS tools FROM cells) t
GROUP BY r.model, r.metric, r.tool, m.better, t.tools
ORDER BY CASE WHEN t.tools > 1 THEN r.model END, metric, CASE WHEN m.better = 'lower' THEN mean ELSE -mean END, tool, model
