<?xml version="1.0" standalone="no"?>
<!DOCTYPE service-group SYSTEM "avahi-service.dtd">
<service-group>
  <name replace-wildcards="yes">lesionscope on %h</name>
  <service>
    <type>_https._tcp</type>
    <port>8000</port>
  </service>
</service-group>
