-- What was wrong with the files, line by line?
SELECT path, line, code, cause
FROM problems
ORDER BY path, line, code
