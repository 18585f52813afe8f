package dev.pawl.worker;

import dev.pawl.wire.Mail;
import jakarta.activation.DataHandler;
import jakarta.activation.DataSource;
import jakarta.activation.FileTypeMap;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.Session;
import jakarta.mail.Transport;
import jakarta.mail.internet.AddressException;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeBodyPart;
import jakarta.mail.internet.MimeMessage;
import jakarta.mail.internet.MimeMultipart;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.apache.commons.io.input.CloseShieldInputStream;

/** Sends mail by SMTP. */
final class Mailer {
    private static final String TIMEOUT_MILLIS = "30000";
    private static final long ATTACHMENT_LIMIT_BYTES = 50 << 20;
    private static final String CHARSET = "UTF-8";

    /** A file that is already open, since only its folder's user may be able to open it. */
    record Attachment(Path file, FileChannel content) implements DataSource {
        @Override
        public InputStream getInputStream() throws IOException {
            return CloseShieldInputStream.wrap(Channels.newInputStream(content.position(0)));
        }

        @Override
        public OutputStream getOutputStream() throws IOException {
            throw new IOException("an attachment is only read");
        }

        @Override
        public String getContentType() {
            return FileTypeMap.getDefaultFileTypeMap().getContentType(getName());
        }

        @Override
        public String getName() {
            return file.toFile().getName().replaceAll("\\p{Cntrl}", "_");
        }
    }

    private Mailer() {}

    /** Returns a line for the log. */
    static String send(MailSettings server, Mail mail, List<Attachment> attachments) throws IOException {
        try {
            MimeMessage message = new MimeMessage(Session.getInstance(properties(server)));
            message.setFrom(addresses(List.of(server.from()))[0]);
            message.setRecipients(Message.RecipientType.TO, addresses(mail.getToList()));
            message.setSubject(mail.getSubject().replaceAll("\\p{Cntrl}+", " "), CHARSET);
            message.setHeader("Auto-Submitted", "auto-generated");
            if (mail.getAttachmentsCount() == 0) {
                message.setText(mail.getBody(), CHARSET);
            } else {
                message.setContent(parts(mail, attachments));
            }
            if (server.user().isEmpty()) {
                Transport.send(message);
            } else {
                Transport.send(message, server.user(), server.password());
            }
            return "Sent mail to " + String.join(", ", mail.getToList()) + " through " + server;
        } catch (MessagingException e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new IOException("cannot send mail through " + server + ": "
                    + String.valueOf(cause.getMessage()).strip() + "; check the node's mail settings");
        }
    }

    private static InternetAddress[] addresses(List<String> lists) throws IOException {
        List<InternetAddress> addresses = new ArrayList<>();
        for (String list : lists) {
            try {
                if (list.chars().anyMatch(Character::isISOControl)) {
                    throw new AddressException("it holds a line break or another control character");
                }
                // Outlook, and so many a parameter file, separates addresses with semicolons.
                for (InternetAddress address : InternetAddress.parse(list.replace(';', ','), true)) {
                    addresses.add(new InternetAddress(address.getAddress(), address.getPersonal(), CHARSET));
                }
            } catch (AddressException e) {
                throw new IOException(
                        "\"" + list.replaceAll("\\p{Cntrl}", " ") + "\" is not a mail address: " + e.getMessage());
            }
        }
        if (addresses.isEmpty()) {
            throw new IOException("the mail has an empty address; check its \"to\", and the node's mail settings");
        }
        return addresses.toArray(InternetAddress[]::new);
    }

    private static MimeMultipart parts(Mail mail, List<Attachment> attachments) throws MessagingException, IOException {
        MimeBodyPart text = new MimeBodyPart();
        text.setText(mail.getBody(), CHARSET);
        MimeMultipart parts = new MimeMultipart(text);
        long bytes = 0;
        for (Attachment attachment : attachments) {
            bytes += attachment.content().size();
            if (bytes > ATTACHMENT_LIMIT_BYTES) {
                throw new IOException(
                        "with " + attachment.file() + " the attachments are over the limit of 50 MiB; send a link");
            }
            MimeBodyPart part = new MimeBodyPart();
            part.setDataHandler(new DataHandler(attachment));
            part.setFileName(attachment.getName());
            part.setDisposition(MimeBodyPart.ATTACHMENT);
            // Any other encoding lets the line ends change on the way.
            part.setHeader("Content-Transfer-Encoding", "base64");
            parts.addBodyPart(part);
        }
        return parts;
    }

    private static Properties properties(MailSettings server) {
        Properties properties = new Properties();
        properties.setProperty("mail.from", server.from());
        properties.setProperty("mail.smtp.host", server.host());
        properties.setProperty("mail.smtp.port", Integer.toString(server.port()));
        properties.setProperty("mail.smtp.connectiontimeout", TIMEOUT_MILLIS);
        properties.setProperty("mail.smtp.timeout", TIMEOUT_MILLIS);
        properties.setProperty("mail.smtp.writetimeout", TIMEOUT_MILLIS);
        properties.setProperty("mail.smtp.ssl.checkserveridentity", "true");
        List<String> enabled = switch (server.security()) {
            case NONE -> List.of();
            case STARTTLS -> List.of("mail.smtp.starttls.enable", "mail.smtp.starttls.required");
            case TLS -> List.of("mail.smtp.ssl.enable");
        };
        enabled.forEach(name -> properties.setProperty(name, "true"));
        return properties;
    }
}
