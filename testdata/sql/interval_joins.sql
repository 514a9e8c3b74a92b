CREATE TABLE shown (ad text, at timestamp, WATERMARK FOR at AS at - interval '1 minute') APPEND ONLY;
CREATE TABLE clicked (ad text, at timestamp, WATERMARK FOR at AS at - interval '1 minute') APPEND ONLY;
CREATE MATERIALIZED VIEW live AS SELECT s.ad, s.at, c.at AS click FROM shown s
LEFT JOIN clicked c ON s.ad = c.ad AND c.at BETWEEN s.at AND s.at + interval '10 minutes';
CREATE MATERIALIZED VIEW final AS SELECT * FROM live EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW ignored AS SELECT ad, at FROM shown s
WHERE NOT EXISTS (SELECT FROM clicked c WHERE s.ad = c.ad AND c.at >= s.at AND c.at - s.at <= interval '10 minutes') EMIT ON WINDOW CLOSE;
INSERT INTO shown VALUES ('a', '2026-03-01 09:00'), ('b', '2026-03-01 09:00'), ('c', '2026-03-01 09:05'), ('d', '2026-03-01 09:30');
INSERT INTO clicked VALUES ('a', '2026-03-01 09:02'), ('z', '2026-03-01 09:11');

-- The clicks' watermark is 09:10, and one may still come then.
SELECT * FROM final;
restart
INSERT INTO clicked VALUES ('b', '2026-03-01 09:10'), ('c', '2026-03-01 09:16');
SELECT * FROM final;
----
a|2026-03-01 09:00:00|2026-03-01 09:02:00
b|2026-03-01 09:00:00|2026-03-01 09:10:00

INSERT INTO clicked VALUES ('d', '2026-03-01 09:31'), ('z', '2026-03-01 10:00');
SELECT * FROM final;
----
a|2026-03-01 09:00:00|2026-03-01 09:02:00
b|2026-03-01 09:00:00|2026-03-01 09:10:00
c|2026-03-01 09:05:00|NULL

-- A row that comes after all its possible matches still finds them.
INSERT INTO shown VALUES ('d', '2026-03-01 09:29'), ('z', '2026-03-01 11:00');
SELECT * FROM final;
----
a|2026-03-01 09:00:00|2026-03-01 09:02:00
b|2026-03-01 09:00:00|2026-03-01 09:10:00
c|2026-03-01 09:05:00|NULL
d|2026-03-01 09:29:00|2026-03-01 09:31:00
d|2026-03-01 09:30:00|2026-03-01 09:31:00

SELECT * FROM ignored;
----
c|2026-03-01 09:05:00

-- The difference would reach rows that the join has deleted.
CREATE MATERIALIZED VIEW copied AS SELECT * FROM shown;
CREATE MATERIALIZED VIEW paired AS SELECT s.ad FROM copied s JOIN clicked c ON c.at BETWEEN s.at AND s.at + interval '1 minute';
REFRESH MATERIALIZED VIEW copied;
----
ERROR 42P16 cannot replace materialized view "copied": its dependants have closed windows by its watermark, and cannot open them again
