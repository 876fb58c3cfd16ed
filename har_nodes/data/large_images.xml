<?xml version="1.0" encoding="UTF-8"?>
<!-- A raw frame overflows the publisher's shared memory segment. Over UDP, the receiver sets the buffer. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_images</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="har_nodes" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_images</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
