rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 22899999999
  files:
  - duration:
      nanoseconds: 22899999999
    message_count: 107
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1
  message_count: 107
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 55
    topic_metadata:
      name: /har/skeletons
      offered_qos_profiles: ''
      serialization_format: cdr
      type: har_nodes/msg/Skeletons
      type_description_hash: 
        RIHS01_692cb966492f61019eccc4eb273122c3c78997de204c57bd5ddca711e1c2d139
  - message_count: 27
    topic_metadata:
      name: /har/objects
      offered_qos_profiles: ''
      serialization_format: cdr
      type: har_nodes/msg/Objects
      type_description_hash: 
        RIHS01_2e8d8122e261df9c18fa96ebc921b17b371609db84a604528bb1300596f72f99
  - message_count: 25
    topic_metadata:
      name: /har/counter
      offered_qos_profiles: ''
      serialization_format: cdr
      type: har_nodes/msg/Counter
      type_description_hash: 
        RIHS01_3264194fe12cb5719911337d091e1a7aa3bbcb5f7a5c0c178a80c948c6d6cea7
  version: 8
