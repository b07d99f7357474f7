-- Which runs failed, and why?
SELECT DISTINCT r.model, r.tool, r.prompt_id, r.repeat, r.outcome, o.error, u.path, u.line
FROM results r
JOIN runs u ON r.record_id = u.record_id
JOIN outputs o ON r.record_id = o.record_id
WHERE r.outcome IN ('error', 'crash', 'timeout')
ORDER BY model, tool, prompt_id, repeat
