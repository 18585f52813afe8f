package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class XmlFilesTest {
    private static final String ORDERS = """
            <?xml version="1.0"?>
            <o:orders xmlns:o="urn:orders" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" day="2027-01-31">
              <o:order id="1"><buyer><name>A &amp; <![CDATA[<B>]]></name></buyer>
                <line no="1"><qty>
                  2
                </qty><tag kind="x">a</tag><tag kind="y">b</tag></line>
                <line no="2"><qty xsi:nil="true"/></line>
                <total>9.5</total></o:order>
              <o:order id="2"><line no="1"><qty>3</qty></line></o:order>
              <count>2</count>
            </o:orders>
            """;

    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    @Test
    void repeatingChildrenAreRowsWithTheValuesAboveThem() throws IOException {
        assertThat(read(ORDERS, """
                rows: /p:orders/p:order/line, namespaces: {p: "urn:orders"}, columns: {id: {path: ../@id},
                 "no": integer, qty: integer, y: {path: "tag[@kind='y']"}, buyer: {path: ../buyer/name},
                 total: {path: ../total},
                 day: {path: /p:orders/@day, type: date}, count: {path: ../../count}}""")).isEqualTo("""
                id,no,qty,y,buyer,total,day,count
                1,1,2,b,A & <B>,9.5,2027-01-31,2
                1,2,,,A & <B>,9.5,2027-01-31,2
                2,1,3,,,,2027-01-31,2
                """);
    }

    @Test
    void childrenThatRepeatAreNeverCutToOne() throws IOException {
        SHOP.write("a.xml", ORDERS);
        load("rows: //line").fails("a.xml:4", "2 values for tag", "repeats: true");
        assertThat(read(ORDERS, "rows: line, columns: {kinds: {path: tag/@kind, repeats: true}}"))
                .isEqualTo("kinds\n\"[\"\"x\"\",\"\"y\"\"]\"\n[]\n[]\n");
        assertThat(read(ORDERS, "rows: /orders/order").lines())
                .contains("id,buyer,line,total", "2,,\"[{\"\"@no\"\":\"\"1\"\",\"\"qty\"\":\"\"3\"\"}]\",");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rows: /orders/ordre                                       | /orders/order, /orders/order/buyer
            rows: /order/order, allow-empty: true                     | it has /orders
            rows: /p:orders/p:order, namespaces: {p: "urn:other"}     | urn:orders
            rows: /orders/order, columns: {x: {path: buyer/nmae}}     | has a value for x
            allow-empty: false                                        | both order and count
            """)
    void pathThatFindsNothingIsRefused(String keys, String message) throws IOException {
        SHOP.write("a.xml", ORDERS);
        load(keys).fails(message);
    }

    @Test
    void attributesOfChildrenAreColumnsAndADateMayNameItsZone() throws IOException {
        assertThat(read("<r><a><amt ccy='USD'>2.50</amt></a></r>", "rows: /r/a"))
                .isEqualTo("amt,amt_ccy\n2.50,USD\n");
        assertThat(read("<r><a d='2027-01-31+01:00'/></r>", "columns: {d: date}"))
                .isEqualTo("d\n2027-01-31\n");
    }

    @Test
    void entitiesAreNeverRead() throws IOException {
        Path other = SHOP.write("other.txt", "private");
        SHOP.write("a.xml", "<!DOCTYPE r [<!ENTITY e SYSTEM '" + other.toUri() + "'>]><r><a><v>&e;</v></a></r>");
        load("rows: /r/a").fails("DOCTYPE");
        assertThat(read("<!DOCTYPE r SYSTEM 'absent.dtd'><r><a v='1'/></r>", "rows: /r/a"))
                .isEqualTo("v\n1\n");
    }

    @Test
    void childThatComesLateIsStillAColumn() throws IOException {
        assertThat(read("<r>" + "<a><v>1</v></a>".repeat(5000) + "<a><late>x</late></a></r>", "rows: /r/a"))
                .startsWith("v,late\n")
                .endsWith("\n,x\n");
    }

    @Test
    void rowsAreGroupedUnderTheirParents() throws IOException {
        SHOP.write("a.csv", "id,qty,unit\n1,2,kg\n1,,\n2,<3,\n");
        SHOP.load("""
                sources: {a: {file: a.csv}}
                targets: [{file: o.xml, rows: /orders/order/line, namespaces: {xmlns: "urn:o"},
                           columns: {id: {path: ../@id}, unit: {path: qty/@unit}}}]""").succeeds();
        assertThat(SHOP.read("o.xml").replaceAll("\n *", "")).endsWith("""
                <orders xmlns="urn:o"><order id="1"><line><qty unit="kg">2</qty></line><line/></order>\
                <order id="2"><line><qty>&lt;3</qty></line></order></orders>""");
    }

    private static String read(String xml, String keys) throws IOException {
        SHOP.write("a.xml", xml);
        load(keys).succeeds();
        return SHOP.read("o.csv");
    }

    private static Workshop.Load load(String keys) throws IOException {
        return SHOP.load("sources: {a: {file: a.xml, %s}}\ntargets: [{file: o.csv}]", keys);
    }
}
