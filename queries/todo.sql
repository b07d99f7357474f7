-- Which runs must still be made, mended or judged?
SELECT DISTINCT model, tool, prompt_id, repeat, outcome
FROM results
WHERE outcome IN ('missing', 'unjudged', 'unavailable', 'invalid')
ORDER BY model, tool, prompt_id, repeat
