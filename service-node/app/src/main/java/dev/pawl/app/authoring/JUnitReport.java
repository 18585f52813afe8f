package dev.pawl.app.authoring;

import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** Writes the outcomes of tests in the XML that CI servers read. */
final class JUnitReport {
    private JUnitReport() {}

    static void write(Path file, String suite, List<TestCommand.Outcome> outcomes) throws IOException {
        Files.createDirectories(file.toAbsolutePath().resolveSibling(""));
        try (Writer out = Files.newBufferedWriter(file)) {
            XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(out);
            xml.writeStartDocument("UTF-8", "1.0");
            xml.writeStartElement("testsuite");
            xml.writeAttribute("name", legal(suite));
            xml.writeAttribute("tests", Integer.toString(outcomes.size()));
            xml.writeAttribute(
                    "failures",
                    Long.toString(outcomes.stream()
                            .filter(each -> !each.differences().isEmpty())
                            .count()));
            xml.writeAttribute("errors", "0");
            xml.writeAttribute(
                    "time",
                    seconds(outcomes.stream()
                            .mapToLong(TestCommand.Outcome::millis)
                            .sum()));
            for (TestCommand.Outcome each : outcomes) {
                xml.writeCharacters("\n");
                xml.writeStartElement("testcase");
                xml.writeAttribute("classname", legal(suite));
                xml.writeAttribute("name", legal(each.name() + " (" + each.place() + ")"));
                xml.writeAttribute("time", seconds(each.millis()));
                if (!each.differences().isEmpty()) {
                    xml.writeStartElement("failure");
                    xml.writeAttribute("message", legal(each.differences().get(0)));
                    xml.writeCharacters(legal(String.join("\n", each.differences())));
                    xml.writeEndElement();
                }
                xml.writeEndElement();
            }
            xml.writeEndDocument();
            xml.close();
        } catch (XMLStreamException e) {
            throw new IOException(file + " cannot be written: " + e.getMessage(), e);
        }
    }

    private static String seconds(long millis) {
        return BigDecimal.valueOf(millis, 3).toPlainString();
    }

    private static String legal(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cs}\\x{FFFE}\\x{FFFF}&&[^\\n]]", "?");
    }
}
