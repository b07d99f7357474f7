-- Which prompts are hard even for the best tool, under each model?
-- On the headline metric. `shortfall` is the distance from the best possible score.
WITH per_tool AS (
    SELECT
        r.model, r.prompt_id, r.category, r.tool,
        AVG(CASE WHEN m.better = 'higher' THEN m.max - r.score ELSE r.score - m.min END) AS distance,
        COUNT(*) - COUNT(r.score) AS open
    FROM results r
    JOIN metrics m ON r.metric = m.metric
    WHERE m.headline
    GROUP BY r.model, r.prompt_id, r.category, r.tool
)
SELECT model, prompt_id, category, MIN(distance) AS best_shortfall, AVG(distance) AS mean_shortfall, COUNT(*) AS tools
FROM per_tool
GROUP BY model, prompt_id, category
HAVING SUM(open) = 0 AND MAX(distance) > 0
ORDER BY model, best_shortfall DESC, mean_shortfall DESC, prompt_id
