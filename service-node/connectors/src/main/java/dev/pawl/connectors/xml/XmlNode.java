package dev.pawl.connectors.xml;

import com.google.common.base.Strings;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.text.XmlInput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import javax.xml.XMLConstants;
import javax.xml.stream.XMLStreamConstants;
import org.codehaus.stax2.XMLStreamReader2;
import org.jspecify.annotations.Nullable;

/** An element with all that is in it, an attribute, or a text between elements. */
final class XmlNode {
    /** What a node takes beside its text, counted in characters. */
    private static final int OVERHEAD = 40;

    private static final String TEXT = "#text";

    final String namespace;
    final String name;
    final boolean attribute;
    /** Its attributes, and then its elements and the texts between them. */
    List<XmlNode> children = List.of();

    private String text = "";
    private boolean hasElements;
    private boolean hasText;
    private boolean nil;

    private XmlNode(@Nullable String namespace, String name, boolean attribute) {
        this.namespace = Strings.nullToEmpty(namespace);
        this.name = name;
        this.attribute = attribute;
    }

    /** The element that has just started, with its attributes alone. */
    static XmlNode start(XmlInput xml) {
        XMLStreamReader2 at = xml.at();
        XmlNode element = new XmlNode(at.getNamespaceURI(), at.getLocalName(), false);
        for (int position = 0; position < at.getAttributeCount(); position++) {
            XmlNode attribute =
                    new XmlNode(at.getAttributeNamespace(position), at.getAttributeLocalName(position), true);
            attribute.text = at.getAttributeValue(position);
            element.nil |=
                    attribute.isOfSchema() && attribute.name.equals("nil") && attribute.text.matches(" *(true|1) *");
            element.add(attribute);
        }
        return element;
    }

    /** Stands for an element, and for no other in its file. */
    static XmlNode id(int depth, long position) {
        XmlNode id = new XmlNode("", "id", true);
        id.text = depth + "." + position;
        return id;
    }

    /** Reads the rest of the element that has just started, but for the children that are not wanted. */
    void finish(XmlInput xml, Predicate<String> wanted) throws IOException {
        finish(xml, wanted, XmlInput.MOST_CHARACTERS);
    }

    /** Whether it holds data, and is neither a text between elements nor meant for a validator. */
    boolean isNamedValue() {
        return !name.equals(TEXT) && !isOfSchema();
    }

    boolean hasElements() {
        return hasElements;
    }

    /** Whether it holds text and no element. */
    boolean isText() {
        return !hasElements && !text.isBlank();
    }

    void collect(List<XmlPaths.Step> steps, int from, List<XmlNode> found) {
        if (from == steps.size()) {
            found.add(this);
            return;
        }
        XmlPaths.Step step = steps.get(from);
        int position = 0;
        for (XmlNode child : children) {
            if (child.attribute == step.attribute()
                    && !child.name.equals(TEXT)
                    && step.isNamed(child.namespace, child.name)) {
                position++;
                if ((step.position() == 0 || step.position() == position) && child.passes(step)) {
                    child.collect(steps, from + 1, found);
                }
            }
        }
    }

    /** Its text; or JSON, if it holds only elements. */
    @Nullable
    String value() {
        return nil ? null : !hasElements ? text : hasText ? allText() : json().toString();
    }

    JsonElement json() {
        if (nil) {
            return JsonNull.INSTANCE;
        }
        if (children.stream().noneMatch(XmlNode::isNamedValue)) {
            return new JsonPrimitive(text);
        }
        JsonObject object = new JsonObject();
        children.stream()
                .filter(XmlNode::isNamedValue)
                .collect(Collectors.groupingBy(
                        child -> (child.attribute ? "@" : "") + child.name, LinkedHashMap::new, Collectors.toList()))
                .forEach((key, nodes) ->
                        object.add(key, nodes.size() == 1 ? nodes.get(0).json() : array(nodes)));
        if (hasText || isText()) {
            object.addProperty(TEXT, allText());
        }
        return object;
    }

    static JsonArray array(List<XmlNode> nodes) {
        JsonArray array = new JsonArray();
        nodes.forEach(node -> array.add(node.json()));
        return array;
    }

    /** Gives the room that is left. */
    private long finish(XmlInput xml, Predicate<String> wanted, long room) throws IOException {
        long left = room - OVERHEAD;
        for (XmlNode each : children) {
            left -= OVERHEAD + each.text.length();
        }
        int depth = xml.at().getDepth();
        StringBuilder parts = null;
        for (int event = xml.next();
                event != XMLStreamConstants.END_ELEMENT || xml.at().getDepth() > depth;
                event = xml.next()) {
            if (event == XMLStreamConstants.START_ELEMENT && xml.at().getDepth() == depth + 1) {
                boolean kept = wanted.test(xml.at().getLocalName());
                left += endText(parts, kept);
                parts = null;
                hasElements = true;
                if (kept) {
                    XmlNode child = start(xml);
                    left = child.finish(xml, any -> true, left);
                    add(child);
                }
            } else if (XmlInput.isText(event) && xml.at().getDepth() == depth) {
                String part = xml.at().getText();
                left -= part.length();
                if (text.isEmpty()) {
                    text = part;
                } else {
                    parts = (parts == null ? new StringBuilder(text) : parts).append(part);
                }
            }
            if (left < 0) {
                throw new SessionException(
                        ("%s: the element is larger than the limit of %d characters; set rows to the path of"
                                        + " those that repeat in it")
                                .formatted(xml.place(), XmlInput.MOST_CHARACTERS));
            }
        }
        if (hasElements) {
            endText(parts, true);
        } else if (parts != null) {
            text = parts.toString();
        }
        return left;
    }

    /** Keeps the text before an element, unless it is only the document's layout. Gives the room that is free again. */
    private int endText(@Nullable StringBuilder parts, boolean kept) {
        String whole = parts == null ? text : parts.toString();
        text = "";
        if (!kept || whole.isEmpty() || (whole.isBlank() && whole.indexOf('\n') >= 0)) {
            return whole.length();
        }
        XmlNode between = new XmlNode("", TEXT, false);
        between.text = whole;
        hasText |= !whole.isBlank();
        add(between);
        return -OVERHEAD;
    }

    private void add(XmlNode child) {
        if (children.isEmpty()) {
            children = new ArrayList<>();
        }
        children.add(child);
    }

    private boolean passes(XmlPaths.Step step) {
        if (step.test() == null) {
            return true;
        }
        List<XmlNode> tested = new ArrayList<>();
        collect(List.of(step.test()), 0, tested);
        return tested.stream().anyMatch(node -> step.value().equals(node.value()));
    }

    private boolean isOfSchema() {
        return attribute && namespace.equals(XMLConstants.W3C_XML_SCHEMA_INSTANCE_NS_URI);
    }

    private String allText() {
        return hasElements
                ? children.stream()
                        .filter(child -> !child.attribute)
                        .map(XmlNode::allText)
                        .collect(Collectors.joining())
                : text;
    }
}
