package dev.pawl.connectors.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.stream.Delivery;
import dev.pawl.spi.stream.StreamWriter;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.activemq.artemis.jms.client.ActiveMQMessage;
import org.jspecify.annotations.Nullable;

/** Jakarta's messages as Pawl's, and back. */
public final class Messages {

    private static final int LIMIT_BYTES = 32 << 20;
    private static final Gson JSON = new GsonBuilder()
            .disableHtmlEscaping()
            .serializeSpecialFloatingPointValues()
            .create();
    private static final Pattern NAME = Pattern.compile("\\p{javaJavaIdentifierStart}\\p{javaJavaIdentifierPart}*");
    private static final String CORRELATION = "JMSCorrelationID";
    private static final String TYPE = "JMSType";

    private Messages() {}

    private static String id(Message message) throws JMSException {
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

    static Delivery delivery(Message message) throws JMSException {
        try {
            return new Delivery(id(message), body(message), properties(message), message.getJMSTimestamp(), "");
        } catch (BadValue e) {
            return new Delivery(id(message), null, "{}", message.getJMSTimestamp(), String.valueOf(e.getMessage()));
        }
    }

    static String fault(StreamWriter.Outgoing outgoing) {
        String json = Objects.requireNonNullElse(outgoing.properties(), "{}");
        try {
            if (!json.equals("{}")) {
                parseProperties(json);
            }
            return "";
        } catch (BadValue e) {
            return e.about("properties", json);
        }
    }

    static Message message(Session session, StreamWriter.Outgoing outgoing) throws JMSException {
        Message message;
        if (outgoing.body() instanceof byte[] bytes) {
            BytesMessage binary = session.createBytesMessage();
            binary.writeBytes(bytes);
            message = binary;
        } else {
            message = session.createTextMessage((String) outgoing.body());
        }
        String json = outgoing.properties();
        if (json != null) {
            setProperties(message, parseProperties(json));
        }
        return message;
    }

    /** Reads a row's {@code properties}: a JSON object of texts, numbers and truth values. */
    private static Map<String, Object> parseProperties(String json) {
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

    private static void setProperties(Message message, Map<String, Object> properties) throws JMSException {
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
