package dev.pawl.estate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;
import org.w3c.dom.Element;

class TestCommandTest {
    private static final Path EXAMPLE = Command.CHECKOUT.resolve("docs/examples/estate");

    @TempDir
    private Path folder;

    @Test
    void exampleTestsPassAndItsWorkflowGivesTheReport() throws IOException {
        Command.of("cp", "-r", EXAMPLE + "/.", folder).run().succeeded();
        assertThat(Command.pawl("test", folder).run().succeeded().out()).endsWith("3 passed, 0 failed\n");
        assertThat(folder.resolve("warehouse.db")).doesNotExist();

        Path values = Files.writeString(folder.resolve("dev.param"), "[Global]\n$$REGION=south\n");
        assertThat(Command.pawl(
                                "preview",
                                folder.resolve("wf_daily.yaml"),
                                "--task",
                                "regions.load",
                                "--date",
                                "2027-01-31",
                                "--param-file",
                                values)
                        .run()
                        .succeeded()
                        .out())
                .contains("south", "3.1")
                .doesNotContain("tea");

        Command.pawl("run", folder.resolve("wf_daily.yaml"), "--date", "2027-01-31")
                .run()
                .succeeded();
        assertThat(Files.readAllLines(folder.resolve("report_2027-01-31.csv")))
                .map(line -> line.replaceFirst("0*$", ""))
                .containsExactly("region,total", "north,13.7", "south,3.1");
    }

    @Test
    void eachKindOfDifferenceIsShownAndWrittenAsJUnitXml() throws Exception {
        Files.writeString(
                folder.resolve("connections.yaml"), "connections: {db: {url: 'jdbc:postgresql://127.0.0.1:1/none'}}");
        Files.writeString(folder.resolve("wf.yaml"), """
                workflow: wf
                variables: {TOP: {type: integer}}
                tasks:
                  s:
                    session:
                      sources: {orders: {connection: db, table: orders}}
                      rejects: {negative: FROM orders WHERE amount < 0}
                      reject-limit: unlimited
                      set: {TOP: SELECT max(id) FROM orders}
                      targets:
                        - {connection: db, table: dwh.facts, sql: "SELECT id, note, amount * 2 AS twice FROM orders"}
                """);
        Files.writeString(Files.createDirectory(folder.resolve("tests")).resolve("t.yaml"), """
                - {test: wf/s, name: right, given: &one {orders: [{id: 1, note: a, amount: 1.25}]},
                   expect: {facts: [{id: 1, twice: 2.500}]}}
                - {test: wf/s, name: value <&>, given: *one, expect: {facts: [{id: 1, note: a, twice: 2.51}]}}
                - {test: wf/s, name: twice, given: *one, expect: {facts: [{id: 1}, {id: 1}]}}
                - {test: wf/s, name: none, given: *one, expect: {facts: []}}
                - {test: wf/s, name: empty, given: {orders: [{id: 1, note: "", amount: 1}]},
                   expect: {facts: [{id: 1, note: null}]}}
                - {test: wf/s, name: column, given: *one, expect: {facts: [{twise: 2.5}]}}
                - {test: wf/s, name: target, given: *one, expect: {fact: []}}
                - {test: wf/s, name: source, expect: {facts: []}}
                - {test: wf/s, name: variable, given: *one, variables: {TOP: 2}}
                - {test: wf/s, name: reject, given: {orders: [{id: 1, note: a, amount: -1}]}, expect: {facts: []}}
                - {test: wf/s, name: fails, given: *one, fails: overflow}
                """);

        Path report = folder.resolve("out/results.xml");
        assertThat(Command.pawl("test", folder, "--junit", report)
                        .run()
                        .exited(1)
                        .out())
                .containsSubsequence(
                        "ok      tests/t.yaml:1",
                        "{id: 1, note: \"a\"}: twice is 2.5, expected 2.51",
                        "missing:    {id: 1}",
                        "unexpected: {id: 1,",
                        "note is \"\", expected NULL",
                        "gets no column twise",
                        "no target fact; choose from dwh.facts",
                        "no rows for the source orders",
                        "TOP is 1, expected 2",
                        "1 rows are rejected",
                        "does not fail",
                        "1 passed, 10 failed");
        Document xml = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(report.toFile());
        assertThat(xml.getElementsByTagName("testcase").getLength()).isEqualTo(11);
        assertThat(xml.getElementsByTagName("failure").getLength()).isEqualTo(10);
        assertThat(((Element) xml.getElementsByTagName("testcase").item(1)).getAttribute("name"))
                .startsWith("value <&>");
    }
}
