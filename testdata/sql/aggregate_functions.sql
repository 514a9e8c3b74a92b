-- The aggregates beyond count, sum, avg, min and max, as rows come, change and go.
portable

CREATE TABLE m (id int PRIMARY KEY, g text, n int, d numeric, f float8, ok boolean, s text, gap interval);

CREATE MATERIALIZED VIEW distincts AS
SELECT g, count(DISTINCT n) AS ns, sum(DISTINCT n) AS total, avg(DISTINCT n) FILTER (WHERE ok) AS mean, max(DISTINCT s) AS top,
  array_agg(DISTINCT n) AS sorted, string_agg(DISTINCT s, '+' ORDER BY s DESC) AS words
FROM m GROUP BY g;

CREATE MATERIALIZED VIEW bits AS
SELECT g, bool_and(ok), bool_or(ok), every(n > 0), bit_and(n), bit_or(n::smallint), bit_xor(n::bigint), bit_xor(DISTINCT n) AS once FROM m GROUP BY g;

CREATE MATERIALIZED VIEW spreads AS
SELECT g, var_pop(n), var_samp(d), variance(n::bigint), stddev_pop(d), stddev_samp(n), stddev(d), round(stddev(f)::numeric, 9) AS fs, round(var_pop(f::real)::numeric, 9) AS fv
FROM m GROUP BY g;

CREATE MATERIALIZED VIEW fits AS
SELECT g, regr_count(f, n), round(corr(f, n)::numeric, 9) AS corr, round(covar_pop(f, n)::numeric, 9) AS pop, round(covar_samp(f, n)::numeric, 9) AS samp,
  round(regr_slope(f, n)::numeric, 9) AS slope, round(regr_intercept(f, n)::numeric, 9) AS intercept, round(regr_r2(f, n)::numeric, 9) AS r2,
  regr_avgx(f, n), regr_avgy(f, n), round(regr_sxx(f, n)::numeric, 9) AS sxx, round(regr_syy(f, n)::numeric, 9) AS syy, round(regr_sxy(f, n)::numeric, 9) AS sxy
FROM m GROUP BY g;

CREATE MATERIALIZED VIEW lists AS
SELECT array_agg(s ORDER BY n DESC NULLS LAST, id), string_agg(s, g ORDER BY id), string_agg(s::bytea, '\x00' ORDER BY -id) AS bytes,
  array_agg(100 / n ORDER BY 100 / n) FILTER (WHERE n <> 0) AS guarded
FROM m;

CREATE MATERIALIZED VIEW ranks AS
SELECT g, percentile_cont(0.5) WITHIN GROUP (ORDER BY n) AS median, percentile_cont(ARRAY[1, NULL, 0.25, 0]) WITHIN GROUP (ORDER BY f DESC) AS several,
  percentile_cont(0.3) WITHIN GROUP (ORDER BY gap) AS gap, percentile_disc(0.5) WITHIN GROUP (ORDER BY s) AS word,
  percentile_disc(length(g) / 2.0) WITHIN GROUP (ORDER BY n) AS own, mode() WITHIN GROUP (ORDER BY n) AS usual,
  mode() WITHIN GROUP (ORDER BY s DESC) FILTER (WHERE id > 1) AS late
FROM m GROUP BY g;

SELECT * FROM lists;
----
NULL|NULL|NULL|NULL

INSERT INTO m VALUES
  (1, 'a', 6, 1.5, 1.5, true, 'pear', '1 day'), (2, 'a', 6, 2.25, 4, true, 'fig', '1 mon'), (3, 'a', -3, 10, 0.25, false, 'pear', '02:00'),
  (4, 'a', 0, NULL, 9, NULL, NULL, NULL), (5, 'bb', 7, 0.001, 2, true, '', '-1 day'), (6, 'bb', NULL, 1000, NULL, true, 'kiwi', '3 days'),
  (7, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (8, 'a', 14, 3, 2.5, true, 'lime', '10 min');

SELECT * FROM distincts;
----
NULL|0|NULL|NULL|NULL|{NULL}|NULL
a|4|17|10.0000000000000000|pear|{-3,0,6,14}|pear+lime+fig
bb|1|7|7.0000000000000000|kiwi|{7,NULL}|kiwi+

SELECT * FROM bits;
----
NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
a|f|t|f|0|-1|-13|-11
bb|t|t|t|7|7|7|7

SELECT * FROM spreads;
----
NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
a|34.2400000000000000|15.3906250000000000|42.8000000000000000|3.3974944812317209|6.5421708935184504|3.9230887066188039|3.393007515|9.210000000
bb|0|499999.000000500000|NULL|499.999500000000|NULL|707.106074079766|NULL|0.000000000

SELECT * FROM fits;
----
NULL|0|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
a|5|-0.136275779|-2.420000000|-3.025000000|-0.070677570|3.775116822|0.018571088|4.6|3.45|171.200000000|46.050000000|-12.100000000
bb|1|NULL|0.000000000|NULL|NULL|NULL|NULL|7|2|0.000000000|0.000000000|0.000000000

SELECT * FROM lists;
----
{lime,"",pear,fig,NULL,pear,kiwi,NULL}|pearafigapearbbbbkiwialime|\x6c696d65006b697769000070656172006669670070656172|{-33,7,14,16,16}

SELECT * FROM ranks;
----
NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
a|6|{0.25,NULL,4,9}|01:49:00|lime|6|6|pear
bb|7|{2,NULL,2,2}|04:48:00|''|7|7|kiwi

restart

DELETE FROM m WHERE id IN (1, 3, 7);
UPDATE m SET n = 7, f = 3, ok = false, s = 'fig' WHERE id = 6;
UPDATE m SET f = 4 WHERE g = 'a';

SELECT * FROM distincts;
----
a|3|20|10.0000000000000000|lime|{0,6,14}|lime+fig
bb|1|7|7.0000000000000000|fig|{7}|fig+

SELECT * FROM bits;
----
a|t|t|f|0|14|8|8
bb|f|t|t|7|7|0|7

SELECT * FROM spreads;
----
a|32.8888888888888889|0.28125000000000000000|49.3333333333333333|0.37500000000000000000|7.0237691685684926|0.53033008588991064330|0.000000000|0.000000000
bb|0|499999.000000500000|0|499.999500000000|0|707.106074079766|0.707106781|0.250000000

SELECT * FROM fits;
----
a|3|NULL|0.000000000|0.000000000|0.000000000|4.000000000|1.000000000|6.666666666666667|4|98.666666667|0.000000000|0.000000000
bb|2|NULL|0.000000000|0.000000000|NULL|NULL|NULL|7|2.5|0.000000000|0.500000000|0.000000000

SELECT * FROM lists;
----
{lime,"",fig,fig,NULL}|figbbbbfigalime|\x6c696d65006669670000666967|{7,14,14,16}

SELECT * FROM ranks;
----
a|6|{4,NULL,4,4}|9 days 00:07:00|fig|6|0|lime
bb|7|{2,NULL,2.75,3}|04:48:00|''|7|7|fig

SELECT jsonb_agg(s ORDER BY id DESC), jsonb_agg(DISTINCT n), jsonb_object_agg(g, d ORDER BY id), jsonb_object_agg(ok, ARRAY[id] ORDER BY id DESC) FILTER (WHERE ok IS NOT NULL) FROM m;
----
["lime", "fig", "", null, "fig"]|[0, 6, 7, 14]|{"a": 3, "bb": 1000}|{"true": [2], "false": [6]}

SELECT percentile_disc(ARRAY[0.2, 0.5, 0.5, 1]) WITHIN GROUP (ORDER BY id) FROM m;
----
{2,5,5,8}

-- Values that are not finite.
SELECT var_pop(x), stddev(x::numeric), corr(x, y), regr_avgx(y, x), regr_syy(y, x), regr_slope(x, y), regr_r2(y, x)
FROM (VALUES ('Infinity'::float8, 1::float8), (2, 3)) v (x, y);
----
NaN|NaN|NaN|Infinity|2|NaN|NaN

-- The order of a subquery is kept.
SELECT array_agg(id), string_agg(s, ',') FROM (SELECT * FROM m ORDER BY n DESC, id DESC) sorted;
----
{8,6,5,2,4}|lime,fig,,fig

SELECT percentile_disc('{}'::float8[]) WITHIN GROUP (ORDER BY n), percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY n), sum(n ORDER BY s) FROM m;
----
{}|NULL|34

SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY n) FROM m;
----
ERROR 22003 percentile value 1.5 is not between 0 and 1

SELECT percentile_cont(n) WITHIN GROUP (ORDER BY f) FROM m WHERE n = 6 GROUP BY n;
----
ERROR 22003 percentile value 6 is not between 0 and 1

SELECT percentile_cont(f) WITHIN GROUP (ORDER BY n) FROM m;
----
ERROR 42803 column "m.f" must appear in the GROUP BY clause or be used in an aggregate function

SELECT percentile_cont(max(f)) WITHIN GROUP (ORDER BY n) FROM m;
----
ERROR 42803 aggregate function calls cannot be nested

SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY s) FROM m;
----
ERROR 42883 function percentile_cont(numeric) WITHIN GROUP (ORDER BY text) does not exist

SELECT percentile_cont(0.5, f) FROM m;
----
ERROR 42809 WITHIN GROUP is required for ordered-set aggregate percentile_cont

SELECT sum() WITHIN GROUP (ORDER BY n) FROM m;
----
ERROR 42809 sum is not an ordered-set aggregate, so it cannot have WITHIN GROUP

SELECT array_agg(DISTINCT n ORDER BY id) FROM m;
----
ERROR 42P10 in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list

SELECT string_agg(n, ',') FROM m;
----
ERROR 42883 function string_agg(integer, unknown) does not exist

SELECT count() FROM m;
----
ERROR 42809 count(*) must be used to call a parameterless aggregate function

SELECT bit_or(*) FROM m;
----
ERROR 42883 function bit_or() does not exist

DELETE FROM m;

SELECT * FROM lists;
----
NULL|NULL|NULL|NULL

SELECT * FROM ranks;

SELECT percentile_cont(sum(0.5) OVER ()) WITHIN GROUP (ORDER BY 1);
----
ERROR 42803 aggregate function calls cannot contain window function calls
