package dev.pawl.spi.text;

import com.ctc.wstx.api.WstxInputProperties;
import com.ctc.wstx.stax.WstxInputFactory;
import com.google.common.base.Strings;
import dev.pawl.spi.SessionException;
import java.io.CharConversionException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UnsupportedEncodingException;
import java.nio.charset.Charset;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import org.codehaus.stax2.XMLStreamReader2;
import org.jspecify.annotations.Nullable;

/** Streams an XML document, within limits, and with no entity or default value that a DTD declares. */
public final class XmlInput implements Closeable {
    public static final int MOST_DEPTH = 200;
    public static final int MOST_CHARACTERS = 16 << 20;
    private static final WstxInputFactory FACTORY = factory();

    private final String file;
    private final InputStream bytes;
    private final XMLStreamReader2 reader;
    private final StringBuilder text = new StringBuilder();

    /** @param charset null for the one that the document names */
    public XmlInput(InputStream bytes, @Nullable Charset charset, String file) throws IOException {
        this.file = file;
        this.bytes = bytes;
        try {
            reader = (XMLStreamReader2)
                    (charset == null
                            ? FACTORY.createXMLStreamReader(bytes)
                            : FACTORY.createXMLStreamReader(bytes, charset.name()));
        } catch (XMLStreamException e) {
            bytes.close();
            throw failure(e);
        }
    }

    /** For the names and attributes of the element at hand. Only this class moves it on. */
    public XMLStreamReader2 at() {
        return reader;
    }

    /** One of {@link XMLStreamConstants}. */
    public int next() throws IOException {
        try {
            int event = reader.hasNext() ? reader.next() : XMLStreamConstants.END_DOCUMENT;
            if (event == XMLStreamConstants.DTD && !reader.getText().isBlank()) {
                throw new SessionException(
                        file + " declares entities or defaults in a DOCTYPE, which Pawl does not apply; have it"
                                + " sent without");
            }
            if (event == XMLStreamConstants.START_ELEMENT && reader.getDepth() > MOST_DEPTH) {
                throw new SessionException(
                        "%s: the elements are nested deeper than the limit of %d".formatted(place(), MOST_DEPTH));
            }
            return event;
        } catch (XMLStreamException e) {
            throw failure(e);
        }
    }

    /** Moves to the start of the next element at this depth, where the root has 1. False at the end of its parent. */
    public boolean nextAt(int depth) throws IOException {
        while (true) {
            int event = next();
            if (event == XMLStreamConstants.END_DOCUMENT
                    || (event == XMLStreamConstants.END_ELEMENT && reader.getDepth() < depth)) {
                return false;
            }
            if (event == XMLStreamConstants.START_ELEMENT && reader.getDepth() == depth) {
                return true;
            }
        }
    }

    /** Moves to the start of the next element of this name, at any depth. False at the end of the document. */
    public boolean find(String name) throws IOException {
        for (int event = next(); event != XMLStreamConstants.END_DOCUMENT; event = next()) {
            if (event == XMLStreamConstants.START_ELEMENT && is(name)) {
                return true;
            }
        }
        return false;
    }

    public boolean is(String localName) {
        return reader.getLocalName().equals(localName);
    }

    /** In any namespace; empty if the element lacks it. */
    public String attribute(String localName) {
        return Strings.nullToEmpty(reader.getAttributeValue(null, localName));
    }

    public static boolean isText(int event) {
        return event == XMLStreamConstants.CHARACTERS
                || event == XMLStreamConstants.CDATA
                || event == XMLStreamConstants.SPACE;
    }

    /** All text in the element that has just started. It holds until the next call. */
    public StringBuilder text() throws IOException {
        text.setLength(0);
        int depth = reader.getDepth();
        for (int event = next(); event != XMLStreamConstants.END_ELEMENT || reader.getDepth() > depth; event = next()) {
            if (isText(event)) {
                text.append(reader.getTextCharacters(), reader.getTextStart(), reader.getTextLength());
                if (text.length() > MOST_CHARACTERS) {
                    throw new SessionException(
                            "%s: a text is longer than the limit of %d characters".formatted(place(), MOST_CHARACTERS));
                }
            }
        }
        return text;
    }

    public int line() {
        return reader.getLocation().getLineNumber();
    }

    public String place() {
        return file + ":" + line();
    }

    @Override
    public void close() throws IOException {
        bytes.close();
    }

    private SessionException failure(XMLStreamException e) throws IOException {
        if (e.getCause() instanceof CharConversionException) {
            return new SessionException(
                    file + " is not in the encoding that it names, or else UTF-8; set encoding, such as windows-1252");
        }
        if (e.getCause() instanceof IOException cause && !(cause instanceof UnsupportedEncodingException)) {
            throw cause;
        }
        String line = e.getLocation() == null ? "" : ":" + e.getLocation().getLineNumber();
        String cause = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
        return new SessionException(file
                + line
                + (cause.contains("EOF") || cause.contains("end of input")
                        ? ": the XML is cut short: "
                        : ": malformed XML: ")
                + cause);
    }

    private static WstxInputFactory factory() {
        WstxInputFactory factory = new WstxInputFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
        factory.setProperty(WstxInputProperties.P_MAX_TEXT_LENGTH, MOST_CHARACTERS);
        factory.getConfig().doParseLazily(false);
        factory.getConfig().setInputBufferLength(32 << 10);
        return factory;
    }
}
