CREATE TABLE t (a int[][] PRIMARY KEY);
INSERT INTO t VALUES ('{{1},{2,3}}'), (ARRAY[ARRAY[1, 2], NULL, ARRAY[3]]), ('{{}}'), ('{}');
SELECT a, a[1], cardinality(a), array_reverse(a), a || ARRAY[9], array_position(a, ARRAY[3]), a::text[][] FROM t ORDER BY 1;
----
{}|NULL|0|{}|{{9}}|NULL|{}
{{}}|{}|0|{{}}|{{},{9}}|NULL|{{}}
{{1},{2,3}}|{1}|3|{{2,3},{1}}|{{1},{2,3},{9}}|NULL|{{1},{2,3}}
{{1,2},NULL,{3}}|{1,2}|3|{{3},NULL,{1,2}}|{{1,2},NULL,{3},{9}}|3|{{1,2},NULL,{3}}

SELECT array_dims(a) FROM t;
----
ERROR 2202E the inner arrays are NULL or differ in length, so the array has no such dimension

SELECT ARRAY[['a']]::text[];
----
ERROR 42846 the array does not have the dimensions of type text[]

SELECT '[0:1]={1,2}'::int[];
----
ERROR 0A000 an array with a lower bound other than 1 is not supported

SELECT ARRAY['{}'::int[][][][][][]];
----
ERROR 54000 number of array dimensions (7) exceeds the maximum allowed (6)
