package dev.pawl.hub;

import com.google.common.primitives.Ints;
import com.google.common.xml.XmlEscapers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A value of one of the protocol's types, for a reply. Its fields are written in the protocol's order. */
final class SoapValue {
    private final Map<String, Object> fields = new HashMap<>();

    /** @param value a text, a number, a flag, another of these, or a list of them */
    SoapValue with(String field, Object value) {
        fields.put(field, value);
        return this;
    }

    /** The element's content. A field that was not given is nil, or else empty or zero. */
    static String xml(String type, Object value) {
        if (!(value instanceof SoapValue whole)) {
            // The protocol's numbers have 32 bits.
            return value instanceof Long number
                    ? Integer.toString(Ints.saturatedCast(number))
                    : XmlEscapers.xmlContentEscaper().escape(value.toString());
        }
        List<Protocol.Member> members =
                Objects.requireNonNull(Protocol.ALL.types.get(type)).members();
        StringBuilder xml = new StringBuilder();
        for (Protocol.Member member : members) {
            Object given = whole.fields.get(member.name());
            if (given == null && member.nillable()) {
                xml.append('<').append(member.name()).append(" xsi:nil=\"true\"/>");
                continue;
            }
            Object blank = member.repeats()
                    ? List.of()
                    : member.type().equals("int") ? 0 : member.type().equals("boolean") ? false : "";
            for (Object each : Objects.requireNonNullElse(given, blank) instanceof List<?> list
                    ? list
                    : List.of(Objects.requireNonNullElse(given, blank))) {
                xml.append('<')
                        .append(member.name())
                        .append('>')
                        .append(xml(member.type(), each))
                        .append("</")
                        .append(member.name())
                        .append('>');
            }
        }
        return xml.toString();
    }
}
