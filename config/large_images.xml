<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS sends through 512 KB of shared memory, which one 640x480 image overflows. Give this
     file to whatever publishes images: export FASTRTPS_DEFAULT_PROFILES_FILE=PATH_OF_THIS_FILE -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shm</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>large_shm</transport_id></userTransports>
    </rtps>
  </participant>
</profiles>
