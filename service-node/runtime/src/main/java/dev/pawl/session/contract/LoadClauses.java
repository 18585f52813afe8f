package dev.pawl.session.contract;

import static dev.pawl.session.contract.Breach.expect;

import dev.pawl.session.contract.Contract.Outcome;
import dev.pawl.session.contract.Contract.Verdict;
import dev.pawl.session.database.Database;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Peculiarities;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;

/** The clauses about what a load does with its rows. */
record LoadClauses(Scratch scratch) {
    /** On both sides of the number at which rows are applied through a temporary table. */
    private static final List<Integer> FEW_AND_MANY = List.of(2, 400);

    Outcome keyedModes() throws IOException {
        String table = scratch.table("id integer PRIMARY KEY, v varchar(9)");
        String target = scratch.at(table) + ", ";
        for (int many : FEW_AND_MANY) {
            int half = many / 2;
            scratch.copy(scratch.csv("id,v", many, row -> row + ",old"), target + "truncate: true")
                    .succeeds();
            scratch.copy(scratch.csv("V,Id", many, row -> "new," + (row + half)), target + "mode: upsert")
                    .succeeds();
            expect("after an upsert", "new|%d old|%d".formatted(many, half), summary(table));
            scratch.copy(scratch.csv("id,v", many, row -> (row + many) + ",set"), target + "mode: update, key: [ID]")
                    .succeeds();
            expect("after an update", "new|%d old|%1$d set|%1$d".formatted(half), summary(table));
            scratch.copy(scratch.csv("id", many, row -> row), target + "mode: delete")
                    .succeeds();
            expect("after a delete", "set|" + half, summary(table));
            scratch.copy(scratch.csv("id", many, row -> row + half), target + "mode: upsert")
                    .succeeds();
            expect("rows after an upsert of keys alone", (long) many, scratch.count(table));
        }
        return Outcome.holds("rows are truncated, upserted, updated and deleted, whether few or many");
    }

    Outcome dataDriven() throws IOException {
        String table = scratch.table("id integer PRIMARY KEY, v varchar(9) NOT NULL");
        List<String> changes = List.of("insert,%d,a", "delete,%d,", "insert,%d,b", "update,%d,c", "upsert,-%d,d");
        String rows = scratch.csv(
                "_op,id,v", 1500, row -> changes.get((row - 1) / 300).formatted(row % 300 + 1));
        scratch.copy(rows, scratch.at(table) + ", mode: data-driven").succeeds();
        expect("after the changes", "c|300 d|300", summary(table));
        return Outcome.holds("each key sees its changes in order");
    }

    Outcome rejects() throws IOException {
        String table = scratch.table("id integer PRIMARY KEY, v integer CHECK (v < 100)");
        String rows = scratch.csv("id,v", 1000, row -> switch (row) {
            case 7 -> "7,seven";
            case 300 -> "299,1";
            case 900 -> "900,100";
            default -> row + ",1";
        });
        TrialLoad load = scratch.copy(rows, scratch.at(table), "reject-limit: 2", "commit-interval: 400");
        load.fails("reject-limit of 2");
        expect("rows before the third reject", 799L, scratch.count(table));
        load.raiseRejectLimit(3);
        expect(
                "rows read, written and rejected",
                List.of(999L, 997L, 3L),
                load.succeeds().counts());
        expect("rows in the table", 997L, scratch.count(table));
        expect(
                "the rejects",
                List.of("8 7,seven", "301 299,1", "901 900,100"),
                load.rejects().stream()
                        .map(row -> row.getPlace().replaceFirst(".*:", "") + " " + row.getRow())
                        .toList());
        return Outcome.holds("refused rows are named, and counted once across a recovery; the others are kept");
    }

    Outcome atomicity() throws IOException {
        String parent = scratch.table("sk integer PRIMARY KEY, id integer UNIQUE");
        String child = scratch.table("id integer PRIMARY KEY, FOREIGN KEY (id) REFERENCES " + parent + " (id)");
        String notes = scratch.table("v varchar(9) PRIMARY KEY");
        scratch.execute("INSERT INTO " + parent + " VALUES (9, 9)");
        scratch.execute("INSERT INTO " + child + " VALUES (9)");
        String variables = "{TEXT: {type: string, default: \"it's\"}}";
        String session = """
                sources: {a: {%1$s, columns: {id: integer}}}
                targets:
                  - {%2$s, truncate: true, sequence: sk, pre-sql: "INSERT INTO %4$s VALUES ($$TEXT)"}
                  - {%3$s, truncate: true, sql: SELECT id + %5$d AS id FROM a,
                     post-sql: "INSERT INTO %4$s VALUES ('post');"}
                """;
        String rows = scratch.csv("id", 2, row -> row);
        scratch.load(variables, session.formatted(rows, scratch.at(parent), scratch.at(child), notes, 1))
                .fails(".csv:3: ");
        expect("the child's rows after a failure", "9", scratch.rows("SELECT id FROM " + child));
        expect("the rows of a pre-sql after a failure", 0L, scratch.count(notes));
        scratch.load(variables, session.formatted(rows, scratch.at(parent), scratch.at(child), notes, 0))
                .succeeds();
        expect("the parent's rows", "1|1 2|2", scratch.rows("SELECT sk, id FROM " + parent + " ORDER BY sk"));
        expect("the statements' rows", "it's post", scratch.rows("SELECT v FROM " + notes + " ORDER BY v"));
        return Outcome.holds("statements, truncation and rows of several targets commit together or not at all");
    }

    Outcome partitions() throws IOException {
        String source = scratch.newTable();
        String rows = scratch.csv("id,v", 100, row -> row + "," + (row == 50 ? "" : row * row));
        scratch.copy(
                        rows + ", columns: {id: integer, v: integer}",
                        scratch.at(source) + ", create: true, mode: upsert, key: [id]")
                .succeeds();
        String target = scratch.table("id integer PRIMARY KEY, v integer");
        scratch.execute("INSERT INTO " + target + " VALUES (-1, 1)");
        TrialLoad load = scratch.copy(
                scratch.at(source), scratch.at(target) + ", truncate: true", "partitions: {count: 4, key: v}");
        expect(
                "rows read, written and rejected",
                List.of(100L, 100L, 0L),
                load.succeeds().counts());
        expect(
                "the rows' count and sums",
                "100|5050|335850",
                scratch.rows("SELECT count(*), sum(id), sum(v) FROM " + target));
        return Outcome.holds("a table is made, and partitions of it take every row once and truncate once");
    }

    Outcome peculiarities() throws IOException, SQLException {
        List<Peculiarities.Load> loads;
        try (Database database = scratch.database()) {
            loads = database.dialect().peculiarities(database.connection()).loads();
        }
        StringJoiner tried = new StringJoiner(", ", "right with ", "").setEmptyValue("none needs trying here");
        StringBuilder untried = new StringBuilder();
        for (Peculiarities.Load each : loads) {
            String table = scratch.newTable();
            try {
                for (String sql : each.setUp()) {
                    scratch.execute(sql.formatted(table));
                }
            } catch (SessionException notAllowed) {
                untried.append("; ")
                        .append(each.about())
                        .append(" was not tried: ")
                        .append(notAllowed.getMessage());
                continue;
            }
            String after = each.postSql().isEmpty()
                    ? ""
                    : ", post-sql: \"" + each.postSql().formatted(table) + "\"";
            TrialLoad load = scratch.copy(
                    scratch.csv("id,v", 4, row -> row + ",new"),
                    scratch.at(table) + ", mode: upsert" + after,
                    "reject-limit: " + each.rejects());
            expect(
                    "rejects with " + each.about(),
                    each.rejects(),
                    load.succeeds().rejects().size());
            expect(
                    "with " + each.about(),
                    each.expected(),
                    scratch.rows("SELECT id, v FROM " + table + " ORDER BY id"));
            tried.add(each.about());
        }
        return new Outcome(untried.isEmpty() ? Verdict.HOLDS : Verdict.LIMITED, tried + untried.toString());
    }

    private String summary(String table) throws IOException {
        return scratch.rows("SELECT v, count(*) FROM " + table + " GROUP BY v ORDER BY v");
    }
}
