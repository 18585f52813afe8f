package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Which columns a source has, when its files do not agree. */
class FileColumnsTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String COPY = "sources: {a: {file: %s}}\ntargets: [{file: out.txt}]";

    @Test
    void onlyAnOptionalColumnMayBeMissingAndIsNullThen() throws IOException {
        SHOP.write("1.csv", "id\n1\n");
        SHOP.write("2.csv", "Note,id\nx,2\n");
        SHOP.write("3.csv", "id\n3\n");
        SHOP.load(COPY, "'*.csv'").fails("2.csv has the columns [Note, id]", "optional-columns");
        SHOP.load(COPY, "'*.csv', optional-columns: [note]").succeeds();
        assertThat(SHOP.read("out.txt")).isEqualTo("id,note\n1,\n2,x\n3,\n");
        SHOP.load(COPY, "1.csv, columns: {n: integer}").fails("has no column n", "optional-columns: [n]");
        SHOP.load(COPY, "1.csv, columns: {n: integer}, optional-columns: n").succeeds();
        assertThat(SHOP.read("out.txt")).isEqualTo("id,n\n1,\n");
    }

    @Test
    void jsonFileThatLacksAKeyFailsUnlessAnotherShowsThatKeysAreLeftOut() throws IOException {
        SHOP.write("1.jsonl", "{\"id\": 1, \"note\": null}\n{\"id\": 2, \"note\": \"x\"}\n");
        SHOP.write("2.jsonl", "{\"id\": 3}\n");
        SHOP.load(COPY, "'*.jsonl'").fails("no row of 2.jsonl has the key note", "optional-columns: [note]");
        SHOP.load(COPY, "2.jsonl, columns: {note: text}").fails("2.jsonl has no column note");
        SHOP.load(COPY, "'*.jsonl', optional-columns: [note]").succeeds();
        assertThat(SHOP.read("out.txt")).isEqualTo("id,note\n1,\n2,x\n3,\n");
        SHOP.write("1.jsonl", "{\"id\": 1}\n{\"id\": 2, \"note\": \"y\"}\n");
        SHOP.load(COPY, "'*.jsonl'").succeeds();
        assertThat(SHOP.read("out.txt")).isEqualTo("id,note\n1,\n2,y\n3,\n");
    }

    @Test
    void jsonKeysThatAreBlankOrAlikeAreNamed() throws IOException {
        SHOP.write("blank.jsonl", "{\"id\": 1, \"\": 2}\n");
        SHOP.write("alike.jsonl", "{\"S\": 1}\n{\"s\": 2}\n");

        SHOP.load("sources: {s: {file: blank.jsonl}}\ntargets: [{file: out.csv, sql: FROM s}]")
                .succeeds();
        SHOP.load(COPY, "alike.jsonl").fails("alike.jsonl has two columns named S and s");

        assertThat(SHOP.read("out.csv")).isEqualTo("id,column2\n1,2\n");
    }
}
