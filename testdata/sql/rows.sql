portable

CREATE TABLE t (id int PRIMARY KEY, a int, b text);
CREATE TABLE u (id int PRIMARY KEY, c numeric);
INSERT INTO t VALUES (1, 1, 'x'), (2, 1, NULL), (3, NULL, 'a "b"'), (4, NULL, NULL), (5, 2, '');
INSERT INTO u VALUES (1, 1.0), (2, NULL);

SELECT id, ROW(a, b), (a, (b, ARRAY[b])), t, ROW(t.*, 0), ROW() FROM t ORDER BY id;
----
1|(1,x)|(1,"(x,{x})")|(1,1,x)|(1,1,x,0)|()
2|(1,)|(1,"(,{NULL})")|(2,1,)|(2,1,,0)|()
3|(,"a ""b""")|(,"(""a """"b"""""",""{""""a \\\\""""b\\\\""""""""}"")")|(3,,"a ""b""")|(3,,"a ""b""",0)|()
4|(,)|(,"(,{NULL})")|(4,,)|(4,,,0)|()
5|(2,"")|(2,"("""",""{""""""""}"")")|(5,2,"")|(5,2,"",0)|()

-- Two constructors compare field by field, and a NULL is unknown.
SELECT id, (a, b) = (1, 'x'), (a, b) <> (1, 'x'), (a, b) < (1, 'y'), (a, b) <= (2, ''), (a, b) > (1, 'x'), (a, b) >= (1, 'x') FROM t ORDER BY id;
----
1|t|f|t|t|f|t
2|NULL|NULL|NULL|t|NULL|NULL
3|f|t|NULL|NULL|NULL|NULL
4|NULL|NULL|NULL|NULL|NULL|NULL
5|f|t|f|t|t|t

SELECT id, (a, b) IN ((1, 'x'), (2, NULL)), (a, b) NOT IN ((1, 'y'), (3, 'z')), (a, b) BETWEEN (1, 'a') AND (2, 'a') FROM t ORDER BY id;
----
1|t|t|t
2|NULL|NULL|NULL
3|NULL|t|NULL
4|NULL|NULL|NULL
5|NULL|t|t

SELECT id, (a, b) IS NULL, (a, b) IS NOT NULL, ROW(ROW(a)) IS NULL, (a, b) IS DISTINCT FROM (1, NULL::text) FROM t ORDER BY id;
----
1|f|t|f|t
2|f|f|f|f
3|f|f|f|t
4|t|f|f|t
5|f|t|f|t

-- As values, rows take NULL for equal to NULL, and for greater than all else.
SELECT x.id, y.id FROM (SELECT id, (a, b) AS r FROM t) x JOIN (SELECT id, (a, b) AS r FROM t) y ON x.r = y.r ORDER BY 1;
----
1|1
2|2
3|3
4|4
5|5

SELECT id FROM t ORDER BY (a, b) DESC;
----
4
3
5
2
1

SELECT r, count(*) FROM (SELECT ROW(a) AS r FROM t) x GROUP BY r ORDER BY r;
----
(1)|2
(2)|1
()|2

SELECT t.id, u, to_jsonb(u), (SELECT (t).a) FROM t LEFT JOIN u ON t.id = u.id WHERE t.id < 4 ORDER BY 1;
----
1|(1,1.0)|{"c": 1.0, "id": 1}|1
2|(2,)|{"c": null, "id": 2}|1
3|NULL|NULL|NULL

SELECT (t).*, (ROW(a, 'k')).f1 FROM t WHERE id = 1;
----
1|1|x|1

SELECT (1, 2) = (1, 2, 3);
----
ERROR 42601 unequal number of entries in row expressions

SELECT (t).missing FROM t;
----
ERROR 42703 column "missing" not found in data type struct<id integer, a integer, b text>

SELECT (a).b FROM t;
----
ERROR 42809 column notation .b applied to type integer, which is not a composite type
