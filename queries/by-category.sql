-- How does each tool score in each category?
-- The best comes first. A cell with a gap anywhere has no mean in any category.
SELECT
    r.model,
    r.metric,
    r.category,
    r.tool,
    AVG(CASE WHEN c.complete THEN r.score END) AS mean,
    COUNT(DISTINCT r.prompt_id) AS prompts,
    SUM(CASE WHEN r.outcome IN ('error', 'crash', 'timeout') THEN 1 ELSE 0 END) AS failures
FROM results r
JOIN cells c ON r.tool = c.tool AND r.model = c.model
JOIN metrics m ON r.metric = m.metric
GROUP BY r.model, r.metric, r.category, r.tool, m.better
ORDER BY model, metric, category, CASE WHEN m.better = 'lower' THEN mean ELSE -mean END, tool
