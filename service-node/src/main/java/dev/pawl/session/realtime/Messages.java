package dev.pawl.session.realtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import dev.pawl.session.rows.BadValue;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.activemq.artemis.jms.client.ActiveMQMessage;
import org.jspecify.annotations.Nullable;

/** Messages as rows of {@code id}, {@code body} and {@code properties}, and back. */
final class Messages {
    static final List<Field> FIELDS = List.of(
            new Field("id", DataType.TEXT), new Field("body", DataType.TEXT), new Field("properties", DataType.TEXT));

    private static final int LIMIT_BYTES = 32 << 20;
    private static final Gson JSON = new GsonBuilder()
            .disableHtmlEscaping()
            .serializeSpecialFloatingPointValues()
            .create();
    private static final Pattern NAME = Pattern.compile("\\p{javaJavaIdentifierStart}\\p{javaJavaIdentifierPart}*");
    private static final String CORRELATION = "JMSCorrelationID";
    private static final String TYPE = "JMSType";

    private Messages() {}

    static String id(Message message) throws JMSException {
        String id = message.getJMSMessageID();
        if (id != null) {
            return id;
        }
        // Senders that do not use Jakarta Messaging often give none, but Artemis numbers every message.
        if (message instanceof ActiveMQMessage artemis) {
            return "ARTEMIS:" + artemis.getCoreMessage().getMessageID() + ":" + message.getJMSTimestamp();
        }
        throw new SessionException("a message has no JMSMessageID, so it could not be told from its own redelivery;"
                + " have its sender stop disabling message ids");
    }

    /**
     * Adds a message's row, or nothing.
     *
     * @throws BadValue if its body is not text
     */
    static int add(Message message, String id, long number, Batch.Builder rows) throws JMSException {
        String body = body(message);
        String properties = properties(message);
        rows.column(0).addText(id);
        if (body == null) {
            rows.column(1).addNull();
        } else {
            rows.column(1).addText(body);
        }
        rows.column(2).addText(properties);
        int bytes = id.length() + (body == null ? 0 : body.length()) + properties.length();
        rows.endRow(number, bytes);
        return bytes;
    }

    /** Reads a row's {@code properties}: a JSON object of texts, numbers and truth values. */
    static Map<String, Object> parseProperties(String json) {
        JsonElement parsed;
        try {
            parsed = JsonParser.parseString(json);
        } catch (JsonParseException e) {
            throw new BadValue("is not JSON");
        }
        if (!parsed.isJsonObject()) {
            throw new BadValue("is not a JSON object");
        }
        Map<String, Object> properties = new LinkedHashMap<>();
        parsed.getAsJsonObject().asMap().forEach((name, value) -> {
            if (!NAME.matcher(name).matches() || !(value.isJsonPrimitive() || value.isJsonNull())) {
                throw new BadValue("has " + name + ", but a property needs a Java name and a single value");
            } else if (value.isJsonPrimitive()) {
                properties.put(name, property(value.getAsJsonPrimitive()));
            }
        });
        return properties;
    }

    static void setProperties(Message message, Map<String, Object> properties) throws JMSException {
        for (Map.Entry<String, Object> property : properties.entrySet()) {
            switch (property.getKey()) {
                case CORRELATION ->
                    message.setJMSCorrelationID(property.getValue().toString());
                case TYPE -> message.setJMSType(property.getValue().toString());
                default -> message.setObjectProperty(property.getKey(), property.getValue());
            }
        }
    }

    private static Object property(JsonPrimitive value) {
        if (value.isBoolean()) {
            return value.getAsBoolean();
        } else if (value.isString()) {
            return value.getAsString();
        } else if (value.getAsString().matches("-?\\d+")) {
            // Too large for a long, it stays exact as text.
            return value.getAsBigInteger().bitLength() < Long.SIZE ? (Object) value.getAsLong() : value.getAsString();
        }
        return value.getAsDouble();
    }

    /** An ObjectMessage is never opened: that would run whatever its sender chose. */
    private static @Nullable String body(Message message) throws JMSException {
        if (message instanceof TextMessage text) {
            return text.getText();
        } else if (message instanceof BytesMessage bytes) {
            return decode(bytes);
        } else if (message instanceof MapMessage map) {
            Map<?, ?> entries = map.getBody(Map.class);
            return JSON.toJson(entries == null ? Map.of() : new TreeMap<Object, Object>(entries));
        } else if (message instanceof ObjectMessage || message instanceof StreamMessage) {
            throw new BadValue("is an object or stream message; send text, UTF-8 bytes or a map");
        }
        return null;
    }

    private static String decode(BytesMessage message) throws JMSException {
        if (message.getBodyLength() > LIMIT_BYTES) {
            throw new BadValue("is over the limit of 32 MiB");
        }
        byte[] bytes = new byte[(int) message.getBodyLength()];
        message.readBytes(bytes);
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            throw new BadValue("has bytes that are not UTF-8");
        }
    }

    private static String properties(Message message) throws JMSException {
        Map<String, Object> properties = new TreeMap<>();
        for (Enumeration<?> names = message.getPropertyNames(); names.hasMoreElements(); ) {
            String name = (String) names.nextElement();
            // The provider's own describe one delivery, and must not travel on to another queue.
            boolean providers = name.startsWith("JMS") || name.startsWith("_AMQ") || name.startsWith("__AMQ");
            if (!providers || name.equals("JMSXGroupID")) {
                properties.put(name, message.getObjectProperty(name));
            }
        }
        if (message.getJMSCorrelationID() != null) {
            properties.put(CORRELATION, message.getJMSCorrelationID());
        }
        if (message.getJMSType() != null) {
            properties.put(TYPE, message.getJMSType());
        }
        return properties.isEmpty() ? "{}" : JSON.toJson(properties);
    }
}
