package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The types of Oracle and SQL Server, as far as H2 imitates them. */
class VendorTypesTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String COPY =
            "sources: {a: {connection: db, table: a}}\ntargets: [{connection: db, table: b}]";
    private static final String THIRD = "0." + "3".repeat(40);

    @Test
    void seventhDigitOfASecondIsKeptOrItsRowIsRejected() throws IOException {
        TestDatabase database = imitation("MSSQLServer", "sqlserver");
        database.execute(
                "CREATE TABLE a (t datetime2(7)); CREATE TABLE b (t datetime2(7)); CREATE TABLE c (t datetime2(6))",
                "INSERT INTO a VALUES ('2027-01-31 12:00:00.1234567'), ('2027-01-31 12:00:00.123456')");
        SHOP.load(COPY).succeeds();
        assertThat(database.rows("SELECT t FROM b")).isEqualTo(database.rows("SELECT t FROM a"));
        assertThat(SHOP.load("reject-limit: 1\n" + COPY.replace("table: b", "table: c"))
                        .succeeds()
                        .counts())
                .containsExactly(2L, 1L, 1L);
    }

    @Test
    void numberWithNoPrecisionIsCopiedWholeAndCanBeReadAsADouble() throws IOException {
        TestDatabase database = imitation("Oracle", "oracle");
        database.execute(
                "CREATE TABLE a (n number); CREATE TABLE b (n number)", "INSERT INTO a VALUES (" + THIRD + ")");
        SHOP.load(COPY).succeeds();
        assertThat(database.value("SELECT n FROM b")).isEqualTo(THIRD);
        SHOP.load("""
                sources: {a: {connection: db, table: a, columns: {n: double}}}
                targets: [{file: out.csv, sql: SELECT n * 3 AS n FROM a}]
                """).succeeds();
        assertThat(Double.parseDouble(SHOP.read("out.csv").substring(2))).isOne();
    }

    @Test
    void paddedKeyFindsItsRow() throws IOException {
        TestDatabase database = imitation("Oracle", "oracle");
        database.execute("CREATE TABLE b (k char(5) PRIMARY KEY, v int)", "INSERT INTO b VALUES ('ab', 1)");
        SHOP.write("a.csv", "k,v\nab,2\n");
        SHOP.load("sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: b, mode: upsert}]")
                .succeeds();
        assertThat(database.rows("SELECT v FROM b")).containsExactly("2");
    }

    private static TestDatabase imitation(String mode, String dialect) {
        String url = "jdbc:h2:mem:vendor-" + SHOP.directory.getFileName() + ";DB_CLOSE_DELAY=60;MODE=" + mode;
        return SHOP.use(new TestDatabase("test", url, null, null), "dialect: " + dialect);
    }
}
