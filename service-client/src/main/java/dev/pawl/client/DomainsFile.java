package dev.pawl.client;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/**
 * PowerCenter's {@code domains.infa}: a {@code vector} for each domain, with its name and addresses. Pawl adds the
 * elements {@code tls} and {@code caFile}, so that a wrapper script needs nothing new in its environment.
 */
public final class DomainsFile {
    private DomainsFile() {}

    /** The domains by name, in the file's order. They have no login. */
    public static Map<String, Profile> read(Path file) {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        try (InputStream input = Files.newInputStream(file)) {
            return domains(file, factory.createXMLStreamReader(input));
        } catch (IOException e) {
            throw Refusal.unreadable(file, e);
        } catch (XMLStreamException e) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    file + " is not valid XML: "
                            + String.valueOf(e.getMessage()).replace('\n', ' '));
        }
    }

    private static Map<String, Profile> domains(Path file, XMLStreamReader xml) throws XMLStreamException {
        Map<String, Profile> domains = new LinkedHashMap<>();
        Map<String, String> values = new HashMap<>();
        List<String> addresses = new ArrayList<>();
        while (xml.hasNext()) {
            int event = xml.next();
            String name = xml.hasName() ? xml.getLocalName() : "";
            if (event == XMLStreamConstants.START_ELEMENT) {
                if (List.of("domainName", "host", "port", "tls", "caFile").contains(name)) {
                    values.put(name, xml.getElementText().strip());
                }
            } else if (name.equals("address")) {
                addresses.add(take(file, values, "host") + ":" + take(file, values, "port"));
            } else if (name.equals("vector")) {
                Transport transport = Transport.of(file, values.remove("tls"), values.remove("caFile"));
                domains.put(take(file, values, "domainName"), new Profile(addresses, Login.NONE, transport));
                addresses.clear();
            }
        }
        return domains;
    }

    private static String take(Path file, Map<String, String> values, String element) {
        String value = values.remove(element);
        if (value == null) {
            throw new Refusal(Reason.BAD_REQUEST, file + ": a domain lacks <" + element + ">; add it");
        }
        return value;
    }

    public static void write(Path file, String domain, List<String> addresses, Transport transport) throws IOException {
        StringBuilder xml = new StringBuilder("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Portals>\n  <vector>\n");
        xml.append("    ").append(element("domainName", domain)).append('\n');
        for (String text : addresses) {
            Address address = Address.parse(text);
            xml.append("    <address>")
                    .append(element("host", address.host()))
                    .append(element("port", address.port()))
                    .append("</address>\n");
        }
        if (transport.tls() != null) {
            xml.append("    ").append(element("tls", transport.tls())).append('\n');
        }
        if (transport.caFile() != null) {
            xml.append("    ").append(element("caFile", transport.caFile())).append('\n');
        }
        Files.writeString(file, xml.append("  </vector>\n</Portals>\n"));
    }

    private static String element(String name, Object value) {
        return "<" + name + ">" + value.toString().replace("&", "&amp;").replace("<", "&lt;") + "</" + name + ">";
    }
}
