portable

CREATE TABLE docs (id int PRIMARY KEY, j jsonb);
CREATE MATERIALIZED VIEW kinds AS SELECT j -> 'n' AS n, count(*) AS docs FROM docs WHERE j ? 'tags' GROUP BY 1;
CREATE MATERIALIZED VIEW tags AS SELECT id, e ->> 0 AS first, e AS tag FROM docs, jsonb_array_elements(j -> 'tags') e;
CREATE MATERIALIZED VIEW members AS SELECT id, key, value FROM docs, jsonb_each_text(j - 'tags');
INSERT INTO docs VALUES (1, '{"n": 1, "tags": ["a", ["b"]], "n": 2}'), (2, '{"tags": [], "n": 2, "é": null}'), (3, '{"n": 1e30}'), (4, NULL);
UPDATE docs SET j = jsonb_set(j, '{tags,9}', to_jsonb(id)) WHERE id = 2;

SELECT * FROM kinds;
----
2|2

SELECT * FROM tags ORDER BY id, tag;
----
1|a|"a"
1|b|["b"]
2|2|2

SELECT * FROM members ORDER BY id, key;
----
1|n|2
2|n|2
2|é|NULL
3|n|1000000000000000000000000000000

SELECT j['tags'][-1], j['tags']['0'], j['no']['no'], (j -> 'n')::numeric FROM docs ORDER BY id;
----
["b"]|"a"|NULL|2
2|2|NULL|2
NULL|NULL|NULL|1000000000000000000000000000000
NULL|NULL|NULL|NULL

SELECT v::jsonb FROM unnest(ARRAY['{}', '[0]', 'true', '10', '9.5', '"a"', 'null', '[]']) v ORDER BY 1;
----
[]
null
"a"
9.5
10
true
[0]
{}

SELECT count(*) FROM (SELECT DISTINCT v::jsonb FROM unnest(ARRAY['{"a": 1.0, "b": 0}', '{"b": -0, "a": 1}']) v) d;
----
1

SELECT jsonb_build_object('a', 1, 2, ARRAY[[1.50], [NULL]], true, ROW(1, 'x'), 'z', NULL), jsonb_build_array(), jsonb_build_object();
----
ERROR 42846 ARRAY could not convert type text[] to numeric[]

SELECT jsonb_build_array('NaN'::float8, 1e20::float8, 0.1::real, '2024-01-02 03:04:05.6'::timestamp, '0044-03-15 12:00+02 BC'::timestamptz,
  'infinity'::timestamp, '2024-01-02'::date, '1 day'::interval, '\x01'::bytea, '03:04'::time);
----
["NaN", 100000000000000000000, 0.1, "2024-01-02T03:04:05.6", "0044-03-15T10:00:00+00:00 BC", "infinity", "2024-01-02", "1 day", "\\x01", "03:04:00"]

SELECT jsonb_build_object(NULL, 1);
----
ERROR 22023 key must not be null

SELECT jsonb_build_object(ARRAY[1], 1);
----
ERROR 22023 key value must be scalar, not array, composite, or json

SELECT jsonb_build_object('a');
----
ERROR 22023 argument list must have even number of elements

SELECT jsonb_object('{a,1,b,NULL}'), jsonb_object(ARRAY[['a', '1'], ['b', '2']]), jsonb_object('{a}', '{1}');
----
{"a": "1", "b": null}|{"a": "1", "b": "2"}|{"a": "1"}

SELECT jsonb_extract_path(j, VARIADIC ARRAY['tags', '1']), jsonb_extract_path_text(j, VARIADIC '{n}'), jsonb_build_array(VARIADIC ARRAY[1, NULL]),
  jsonb_build_object(VARIADIC ARRAY[1, 2]) FROM docs WHERE id = 1;
----
["b"]|2|[1, null]|{"1": 2}

SELECT * FROM jsonb_to_record('{"a": "1", "b": [1, null], "c": {"x": 1}, "d": [true], "z": 0}') AS r(a int, b int[], c jsonb, d text, e date);
----
1|{1,NULL}|{"x": 1}|[true]|NULL

SELECT * FROM ROWS FROM (jsonb_to_recordset('[{"a": 1}, {"b": "x"}]') AS (a int, b text)) WITH ORDINALITY ORDER BY 3;
----
1|NULL|1
NULL|x|2

SELECT * FROM jsonb_to_record('{"a": 1.5}') AS r(a int);
----
ERROR 22P02 invalid input syntax for type integer: "1.5"

SELECT * FROM jsonb_to_record('{}');
----
ERROR 42601 a column definition list is required for functions returning "record"

SELECT jsonb_each('{"b": [1], "a": "x"}'), jsonb_object_keys('{"k": 1}'), jsonb_path_query('[1, 2, 3]', '$[*] ? (@ > 1)') ORDER BY 3;
----
(a,"""x""")|k|2
(b,[1])|NULL|3

SELECT (jsonb_each('{"b": [1], "a": "x"}')).* ORDER BY 1;
----
a|"x"
b|[1]

SELECT id FROM docs WHERE j @? '$.tags[*] ? (@ == "b")' OR j @@ '$.n > 100' ORDER BY id;
----
1
3

SELECT '{"a": }'::jsonb;
----
ERROR 22P02 invalid input syntax for type json
