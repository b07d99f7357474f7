-- Which runs and pairs must still be made, mended or judged?
WITH gaps AS (
  SELECT model, tool, prompt_id, repeat, outcome, CAST(NULL AS VARCHAR) AS against
  FROM results
  WHERE outcome IN ('missing', 'unjudged', 'unavailable', 'invalid')
  UNION ALL
  SELECT model, a AS tool, prompt_id, repeat, 'no verdict' AS outcome, b AS against
  FROM pairs
  WHERE outcome = 'missing'
)
SELECT DISTINCT model, tool, prompt_id, repeat, outcome, against
FROM gaps
ORDER BY model, tool, prompt_id, repeat, outcome, against
