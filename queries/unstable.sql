-- On which prompts do a tool's repeats disagree?
SELECT
    model, tool, metric, prompt_id,
    MIN(score) AS lowest,
    MAX(score) AS highest,
    MAX(score) - MIN(score) AS spread,
    SUM(CASE WHEN outcome IN ('error', 'crash', 'timeout') THEN 1 ELSE 0 END) AS failures
FROM results
GROUP BY model, tool, metric, prompt_id
HAVING MAX(score) > MIN(score)
ORDER BY model, spread DESC, tool, metric, prompt_id
