package dev.pawl.powercenter.export;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.MissingResourceException;
import java.util.regex.Pattern;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** Reads export files in the encoding that they declare. It never reads a DTD or an external entity. */
public final class ExportReader {
    private static final int MAX_DEPTH = 100;
    private static final int MEMORY_PER_BYTE = 2;
    private static final Pattern CONTROL_CODE = Pattern.compile("[\\x80-\\x9F]");
    private static final Charset WINDOWS = Charset.forName("windows-1252");

    private final XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    /** Exports repeat few texts very often. */
    private final Map<String, String> texts = new HashMap<>();

    private long bytes;

    public ExportReader() {
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
        // With no DTD there are only the entities for quotes and brackets, which these limits would count as well.
        factory.setProperty("jdk.xml.totalEntitySizeLimit", 0);
        factory.setProperty("jdk.xml.maxGeneralEntitySizeLimit", 0);
    }

    /** Whether a file that was found in a directory starts as an export does, whatever its extension. */
    public static boolean looksLikeExport(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(4_096), StandardCharsets.ISO_8859_1)
                    .replace("\0", "")
                    .contains("<POWERMART");
        }
    }

    /** @throws IOException with a message for users */
    public Element read(Path file) throws IOException {
        long most = Runtime.getRuntime().maxMemory() / MEMORY_PER_BYTE;
        if (bytes + Files.size(file) > most) {
            throw new IOException(file + " would take the exports past " + (most >> 20)
                    + " MiB, the limit for this much memory; import fewer folders at a time, or set PAWL_JAVA_OPTS=-Xmx"
                    + (MEMORY_PER_BYTE * ((bytes + Files.size(file)) >> 30) + MEMORY_PER_BYTE) + "g");
        }
        bytes += Files.size(file);
        try (InputStream in = new BufferedInputStream(Files.newInputStream(file), 1 << 16)) {
            XMLStreamReader xml = factory.createXMLStreamReader(in);
            while (!xml.isStartElement()) {
                xml.next();
            }
            if (!xml.getLocalName().equals("POWERMART")) {
                throw new IOException(
                        file + " is XML, but no PowerCenter repository export: it has no POWERMART element");
            }
            return element(xml, 0);
        } catch (MissingResourceException e) {
            // The JDK's parser has no text for one of its own complaints.
            throw new IOException(file + ": its DOCTYPE is damaged; export it again", e);
        } catch (XMLStreamException e) {
            String cause = String.valueOf(e.getMessage()).replaceFirst("(?s).*Message: ", "");
            String line = e.getLocation() == null ? "" : ":" + e.getLocation().getLineNumber();
            throw new IOException(file + line + ": this is not a whole XML export (" + cause + "); export it again", e);
        }
    }

    /**
     * Exports from Windows declare ISO-8859-1, but have dashes, quotes and the euro sign where that has control codes.
     */
    private static String printable(String text) {
        return CONTROL_CODE
                .matcher(text)
                .replaceAll(code -> new String(code.group().getBytes(StandardCharsets.ISO_8859_1), WINDOWS));
    }

    private Element element(XMLStreamReader xml, int depth) throws XMLStreamException {
        if (depth > MAX_DEPTH) {
            throw new XMLStreamException("it nests deeper than the limit of " + MAX_DEPTH, xml.getLocation());
        }
        String tag = xml.getLocalName();
        List<String> attributes = new ArrayList<>();
        for (int i = 0; i < xml.getAttributeCount(); i++) {
            if (!xml.getAttributeValue(i).isEmpty()) {
                attributes.add(xml.getAttributeLocalName(i));
                attributes.add(texts.computeIfAbsent(xml.getAttributeValue(i), ExportReader::printable));
            }
        }
        List<Element> children = new ArrayList<>();
        while (xml.next() != XMLStreamConstants.END_ELEMENT) {
            if (xml.isStartElement()) {
                children.add(element(xml, depth + 1));
            }
        }
        return new Element(tag, attributes.toArray(String[]::new), List.copyOf(children));
    }
}
