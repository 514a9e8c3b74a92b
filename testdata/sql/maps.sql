CREATE TABLE t (id int PRIMARY KEY, m MAP(text, int));
CREATE MATERIALIZED VIEW same AS SELECT m, count(*) AS n FROM t GROUP BY m;
CREATE MATERIALIZED VIEW large AS SELECT id, map_filter(m, |k, v| v > 1 AND k <> 'z') AS m, array_transform(map_keys(m), |k| upper(k)) AS keys FROM t;
INSERT INTO t VALUES (1, MAP {'b': 2, 'a': 1}), (2, '{a:1,b:2}'), (3, MAP {}), (4, NULL), (5, MAP {'z': 9, 'a b': NULL});

restart

SELECT * FROM same ORDER BY m;
----
{}|1
{a:1,b:2}|2
{"a b":NULL,z:9}|1
NULL|1

SELECT * FROM large ORDER BY id;
----
1|{b:2}|{A,B}
2|{b:2}|{A,B}
3|NULL|{}
4|NULL|NULL
5|NULL|{"A B",Z}

SELECT m['a'], map_access(m, 'z'), map_contains(m, 'a b'), map_length(m), map_keys(m)[1], map_values(m), map_entries(m) FROM t WHERE id > 1 ORDER BY id;
----
1|NULL|f|2|a|{1,2}|{"(a,1)","(b,2)"}
NULL|NULL|f|0|NULL|{}|{}
NULL|NULL|NULL|NULL|NULL|NULL|NULL
NULL|9|t|2|a b|{NULL,9}|{"(\"a b\",)","(z,9)"}

SELECT map_insert(m, 'a', 0), map_delete(m, 'a'), map_cat(m, MAP {'b': 0.5}), map_from_entries(map_entries(m)) = m FROM t WHERE id IN (1, 3, 4) ORDER BY id;
----
{a:0,b:2}|{b:2}|{a:1,b:0.5}|t
{a:0}|{}|{b:0.5}|t
NULL|NULL|{b:0.5}|NULL

SELECT MAP {10: 'x', 9: 'y'}, MAP {10: 'x', 9: 'y'}::MAP(text, text), to_jsonb(MAP {1: MAP {'a': ARRAY[1]}}), MAP {1: MAP {'a': ARRAY[5]}}[1]['a'][1];
----
{9:y,10:x}|{10:x,9:y}|{"1": {"a": [1]}}|5

SELECT map_from_key_values(ARRAY['a'], ARRAY[true]), map_from_entries(ARRAY[('a', 1)]), jsonb_populate_map(MAP {'a': 1, 'b': 2}, '{"b": "3", "c": null}');
----
{a:t}|{a:1}|{a:1,b:3,c:NULL}

SELECT MAP {'a': 1, 'a': 2};
----
ERROR 22023 map keys must be unique

SELECT MAP {'1': 1, '01': 2}::MAP(int, int);
----
ERROR 22023 map keys must be unique

SELECT MAP {NULL: 1};
----
ERROR 22004 map keys must not be NULL

SELECT MAP {1.5: 1};
----
ERROR 42804 invalid map key type: numeric

SELECT MAP {};
----
ERROR 42P18 cannot determine type of empty map

SELECT map_from_key_values(ARRAY[1], ARRAY[1, 2]);
----
ERROR 2202E map keys and values have different length

SELECT map_filter(m, |k| true) FROM t;
----
ERROR 42601 the lambda of map_filter must name 2 parameters

SELECT map_filter(m, |k, v| v > id) FROM t;
----
NULL
NULL
NULL
{b:2}
{z:9}

SELECT map_filter(m, |k, v| v > (SELECT max(id) FROM t)) FROM t;
----
ERROR 0A000 a subquery, or in a view now(), in a lambda is not supported

SELECT v, v IS JSON, v IS NOT JSON SCALAR, v IS JSON ARRAY, v IS JSON OBJECT WITH UNIQUE KEYS
FROM unnest(ARRAY['1', '[]', 'x', '{"a": 1}', '{"a": 1, "a": 2}', NULL]) v ORDER BY v;
----
1|t|f|f|f
[]|t|t|t|f
x|f|t|f|f
{"a": 1, "a": 2}|t|t|f|f
{"a": 1}|t|t|f|t
NULL|NULL|NULL|NULL|NULL

SELECT '{"b": 1, "a": 2}'::json, json_build_array(1), row_to_json(t), 'null'::jsonb::int FROM t WHERE id = 1;
----
{"a": 2, "b": 1}|[1]|{"m": {"a": 1, "b": 2}, "id": 1}|NULL
