package dev.pawl.hub;

import com.google.common.primitives.Longs;
import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.MissingResourceException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** An element of a request. Names match in any namespace and letter case, and what is missing or nil is empty. */
record SoapElement(String name, String raw, List<SoapElement> children) {
    private static final SoapElement NONE = new SoapElement("", "", List.of());
    private static final int MOST_BYTES = 8 << 20;
    private static final int MOST_ELEMENTS = 100_000;
    private static final int MOST_DEPTH = 30;
    private static final Pattern CHARSET = Pattern.compile("(?i)charset=\"?([\\w.:-]+)");

    /** Gives the envelope. */
    static SoapElement read(InputStream body, String contentType) {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
        factory.setProperty("jdk.xml.totalEntitySizeLimit", 0);
        factory.setProperty("jdk.xml.maxGeneralEntitySizeLimit", 0);
        try {
            byte[] bytes = body.readNBytes(MOST_BYTES + 1);
            if (bytes.length > MOST_BYTES) {
                throw new Refusal(Reason.LIMIT_EXCEEDED, "a request has at most " + (MOST_BYTES >> 20) + " MiB");
            }
            int start = 0;
            // Hand-made requests often have a line end before their declaration.
            while (start < bytes.length && Character.isWhitespace(bytes[start])) {
                start++;
            }
            Matcher charset = CHARSET.matcher(contentType);
            InputStream text = new ByteArrayInputStream(bytes, start, bytes.length - start);
            XMLStreamReader xml = charset.find()
                    ? factory.createXMLStreamReader(text, charset.group(1))
                    : factory.createXMLStreamReader(text);
            xml.nextTag();
            return element(xml, 0, new int[1]);
        } catch (XMLStreamException | IOException | MissingResourceException e) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "the request is not XML, or has a DOCTYPE: "
                            + String.valueOf(e.getMessage()).replaceAll("\\s+", " "));
        }
    }

    private static SoapElement element(XMLStreamReader xml, int depth, int[] count) throws XMLStreamException {
        if (depth > MOST_DEPTH || ++count[0] > MOST_ELEMENTS) {
            throw new Refusal(
                    Reason.LIMIT_EXCEEDED,
                    "a request has at most " + MOST_ELEMENTS + " elements, " + MOST_DEPTH + " deep");
        }
        String name = xml.getLocalName();
        StringBuilder text = new StringBuilder();
        List<SoapElement> children = new ArrayList<>();
        while (xml.next() != XMLStreamConstants.END_ELEMENT) {
            if (xml.isStartElement()) {
                children.add(element(xml, depth + 1, count));
            } else if (xml.hasText() && xml.getEventType() != XMLStreamConstants.COMMENT) {
                text.append(xml.getText());
            }
        }
        return new SoapElement(name, text.toString(), children);
    }

    SoapElement child(String wanted) {
        return children.stream()
                .filter(each -> each.name.equalsIgnoreCase(wanted))
                .findFirst()
                .orElse(NONE);
    }

    /** A child's, without blanks around it. */
    String text(String child) {
        return child(child).raw.strip();
    }

    Optional<String> given(String child) {
        return Optional.of(text(child)).filter(text -> !text.isEmpty());
    }

    /** Clients send 0 or -1 for a number that they do not have. */
    Optional<Long> positive(String child) {
        return given(child)
                .map(text -> Optional.ofNullable(Longs.tryParse(text))
                        .orElseThrow(() -> new Refusal(Reason.BAD_REQUEST, child + " must be a whole number")))
                .filter(number -> number > 0);
    }

    /** One of these words, in upper case; the first, if it is empty. */
    String choice(String child, String... words) {
        String word = given(child).orElse(words[0]).toUpperCase(Locale.ROOT);
        if (!List.of(words).contains(word)) {
            throw new Refusal(Reason.BAD_REQUEST, child + " must be one of " + String.join(", ", words));
        }
        return word;
    }

    boolean is(String child) {
        return choice(child, "FALSE", "TRUE", "0", "1").matches("TRUE|1");
    }
}
